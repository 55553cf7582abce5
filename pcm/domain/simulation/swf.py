"""Reads a trace in the Standard Workload Format (SWF), version 2.2.

Each line is a comment that starts with `;`, or one job as 18 numbers. -1 stands for a value that is
not known. The format is defined at https://www.cs.huji.ac.il/labs/parallel/workload/swf.html.
"""

import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.documents import encoding_of
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.parsing.tree import MalformedFile
from pcm.domain.simulation.jobs import TraceJob

MAX_BYTES = 128 * 2**20
MAX_LINES = 1_000_000
MAX_SECONDS = 10**10
MAX_COUNT = 10**15

_FIELD_NAMES = (
    *("job number", "submit time", "wait time", "run time", "allocated processors", "CPU time"),
    *("used memory", "requested processors", "requested time", "requested memory", "status"),
    *("user", "group", "executable", "queue", "partition", "preceding job", "think time"),
)
_NUMBER = re.compile(r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+")
_JOB_LINE = re.compile(rf"{_NUMBER.pattern}(?:\s++{_NUMBER.pattern}){{{len(_FIELD_NAMES) - 1}}}")
_GZIP_SIGNATURE = b"\x1f\x8b"
_UNKNOWN = -1
# A job that was suspended has a line that sums it up, and then a line with one of these statuses
# for each part of its run.
_PARTIAL_RUN_STATUSES = (2, 3, 4)


class LeftOut(StrEnum):
    """Why a job of a trace cannot be replayed."""

    NO_SUBMIT_TIME = "no_submit_time"
    NO_RUN_TIME = "no_run_time"
    NO_SIZE = "no_size"
    LARGER_THAN_POOL = "larger_than_pool"


@dataclass(frozen=True)
class Trace:
    jobs: list[TraceJob]
    """The jobs to replay, in the order in which they were submitted. There is at least one."""
    left_out: Counter[LeftOut]


class _Record(NamedTuple):
    """The fields of one line that a replay uses."""

    number: int
    submitted: float
    run_time: float
    processors: int
    requested_time: float
    status: int
    user: int

    def why_left_out(self, cards: int) -> LeftOut | None:
        if self.submitted == _UNKNOWN:
            return LeftOut.NO_SUBMIT_TIME
        if self.run_time <= 0:
            return LeftOut.NO_RUN_TIME
        if self.processors <= 0:
            return LeftOut.NO_SIZE
        return LeftOut.LARGER_THAN_POOL if self.processors > cards else None

    def job(self) -> TraceJob:
        limit = self.requested_time if self.requested_time > 0 else None
        run_time = min(self.run_time, limit or self.run_time)
        return TraceJob(
            self.number, str(self.user), self.submitted, self.processors, limit, run_time
        )


def read_trace(data: bytes, source: str, cards: int) -> Trace:
    """Return the trace's jobs that a pool of `cards` cards can run, and count the others.

    Raises `InvalidInput` if the trace is malformed or has no such job. `source` names the file in
    the message.
    """
    jobs, left_out = [], Counter[LeftOut]()
    try:
        for record in _records(_lines(data)):
            if cause := record.why_left_out(cards):
                left_out[cause] += 1
            else:
                jobs.append(record.job())
    except MalformedFile as error:
        place = f"{source}:{error.line}" if error.line else source
        raise InvalidInput(f"{place}: {error}") from None
    if not jobs:
        detail = f" that can be replayed ({describe_left_out(left_out)})" if left_out else ""
        raise InvalidInput(f"{source}: the trace has no jobs{detail}")
    return Trace(sorted(jobs, key=lambda job: (job.submitted, job.number)), left_out)


def describe_left_out(left_out: Counter[LeftOut]) -> str:
    """Return text such as `8 with no run time, 1 larger than the pool`."""
    words = {
        LeftOut.NO_SUBMIT_TIME: "with no submit time",
        LeftOut.NO_RUN_TIME: "with no run time",
        LeftOut.NO_SIZE: "with no size",
        LeftOut.LARGER_THAN_POOL: "larger than the pool",
    }
    return ", ".join(f"{left_out[cause]:,} {words[cause]}" for cause in LeftOut if left_out[cause])


def _lines(data: bytes) -> list[str]:
    if data.startswith(_GZIP_SIGNATURE) and len(data) <= MAX_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise MalformedFile("the gzip file is damaged or incomplete") from None
    if len(data) > MAX_BYTES:
        raise MalformedFile(f"the trace is larger than {MAX_BYTES // 2**20} MiB; use a part of it")
    # Comments may be in any encoding. In a job's line, a replaced byte is refused as not a number.
    text = data.decode(encoding_of(data), errors="replace").removesuffix("\x1a")
    lines = re.split(r"\r\r?\n|\r|\n", text.rstrip(), maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        raise MalformedFile(f"the trace has more than {MAX_LINES:,} lines; use a part of it")
    return lines


def _records(lines: list[str]) -> Iterator[_Record]:
    """Yield one record for each job."""
    line_of_job: dict[int, int] = {}
    for line, written in enumerate(lines, 1):
        text = written.lstrip("\ufeff").strip()
        if not text or text.startswith(";"):
            continue
        try:
            record = _parse_line(text)
        except ValueError as error:
            raise MalformedFile(str(error), line) from None
        first_line = line_of_job.setdefault(record.number, line)
        if first_line == line:
            yield record
        elif record.status not in _PARTIAL_RUN_STATUSES:
            cause = f"job {record.number} is also on line {first_line}"
            raise MalformedFile(f"{cause}; give each job a number of its own", line)


def _parse_line(text: str) -> _Record:
    fields = text.split(maxsplit=len(_FIELD_NAMES))
    if not _JOB_LINE.fullmatch(text):
        raise ValueError(_describe_bad_line(text, fields))
    allocated, requested = _count(fields, 5), _count(fields, 8)
    return _Record(
        number=_count(fields, 1),
        submitted=_number(fields, 2, MAX_SECONDS),
        run_time=_number(fields, 4, MAX_SECONDS),
        processors=requested if requested > 0 else allocated,
        requested_time=_number(fields, 9, MAX_SECONDS),
        status=_count(fields, 11),
        user=_count(fields, 12),
    )


def _number(fields: list[str], position: int, most: int) -> float:
    """Return the field at a position, which counts from 1 as the format's definition does."""
    value = float(fields[position - 1])
    if not (0 <= value <= most or value == _UNKNOWN):
        raise ValueError(_expected(fields, position, f"from 0 to {most:,}, or -1"))
    return value


def _count(fields: list[str], position: int) -> int:
    value = _number(fields, position, MAX_COUNT)
    if not value.is_integer():
        raise ValueError(_expected(fields, position, "a whole number"))
    return int(value)


def _expected(fields: list[str], position: int, what: str) -> str:
    name, written = _FIELD_NAMES[position - 1], quoted(fields[position - 1])
    return f"field {position} ({name}) must be {what}, not {written}"


def _describe_bad_line(text: str, fields: list[str]) -> str:
    wanted = len(_FIELD_NAMES)
    if len(fields) == wanted:
        position = next(n for n, field in enumerate(fields, 1) if not _NUMBER.fullmatch(field))
        return _expected(fields, position, "a number")
    if "\0" in text or "\ufffd" in text:
        found = "this is not plain text (of compressed files, only gzip is read)"
    elif max(map(text.count, ",;|")) > len(fields):
        found = "this looks like CSV"
    elif not _NUMBER.fullmatch(fields[0]):
        found = f"this starts with {quoted(fields[0])} (a comment starts with ;)"
    else:
        found = f"this has {len(fields) if len(fields) < wanted else 'more'}"
    return (
        f"a line of the Standard Workload Format has {wanted} numbers between spaces, but {found}"
    )
