"""Reads a job's log, and tells it from the text that OpenI serves after it or in its place."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self

from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage
from pcm.platforms.errors import PlatformError
from pcm.platforms.messages import Part
from pcm.platforms.openi.transport import Transport

# This much is read beyond a page, to learn whether the page reaches the end of the log.
_LOOK_AHEAD_BYTES = 64 * 2**10
_MAX_BYTES_OF_HALF_A_CHARACTER = 3
_REPLACEMENT_CHARACTER = "\ufffd".encode()
_PLACEHOLDERS = (
    b"The AI task is still running. Please check the logs once it completes.",
    "Hold on! We're moving your log files. This\u2019ll just take a moment!".encode(),
)


class _LastRead(StrEnum):
    """What the previous page ended with."""

    UNKNOWN = ""
    """There was no page, or the cursor is a bare offset, which may lie beyond the log's end."""
    LOG = auto()
    DIAGNOSTICS = auto()
    LATE_LOG = auto()
    """Lines that reached OpenI after the diagnostics had been read."""


@dataclass(frozen=True)
class _Cursor:
    offset: int
    """How many bytes of the log itself have been read."""
    last_read: _LastRead

    @classmethod
    def parse(cls, cursor: str | None) -> Self:
        offset, _, last_read = (cursor or "0").partition(":")
        return cls(int(offset), _LastRead(last_read))

    def page(self, log: bytes, diagnostics: bytes = b"") -> LogPage:
        """Return the page for this much more of the log, with the diagnostics if they are new."""
        data, last_read = log, _LastRead.LOG
        if self.last_read in (_LastRead.DIAGNOSTICS, _LastRead.LATE_LOG):
            last_read = _LastRead.LATE_LOG
            if log and self.last_read is _LastRead.DIAGNOSTICS:
                data = b"\n" + log
        elif diagnostics:
            data, last_read = log + b"\n" + diagnostics, _LastRead.DIAGNOSTICS
        return LogPage(data, f"{self.offset + len(log)}:{last_read if data else self.last_read}")


def train_page(transport: Transport, job_id: str, cursor: str | None, *, ended: bool) -> LogPage:
    """Return the next page of a train job's log. `ended` must be known before this is called.

    OpenI serves the log so far, then a newline, then any exit diagnostics. More output takes the
    place of those two, so the cursor stops before the last newline, and what follows it is passed
    on only after the job has ended.
    """
    at = _Cursor.parse(cursor)
    part = Part(at.offset, LOG_PAGE_BYTES + _LOOK_AHEAD_BYTES)
    text = transport.log(job_id, part)
    if len(text) == part.size:
        return at.page(text[:LOG_PAGE_BYTES])
    log, newline, diagnostics = text.rpartition(b"\n")
    if not ended:
        return at.page(_without_half_a_character(log))
    if not newline and at.last_read is not _LastRead.UNKNOWN:
        # When OpenI cannot fetch a log, it serves an empty one. An empty page would close the log.
        raise PlatformError(f"OpenI could not fetch the rest of the log of job {job_id}")
    return at.page(log, diagnostics if newline else b"")


def service_page(transport: Transport, job_id: str, cursor: str | None, *, ended: bool) -> LogPage:
    """Return the next page of a service's log, which OpenI has only some time after the end.

    The log is one of the files that OpenI then moves from the job's centre. It is served as empty
    until the move begins, and as a placeholder sentence during the move. An empty page would close
    the log, so this raises `PlatformError` in both cases.
    """
    offset = int(cursor or 0)
    if not ended:
        return LogPage(b"", str(offset))
    part = Part(offset, LOG_PAGE_BYTES)
    data = transport.log(job_id, part)
    awaited = False
    if not data and not offset:
        awaited = transport.is_moving_files(job_id)
        # The move may have ended between the two calls.
        data = b"" if awaited else transport.log(job_id, part)
    if awaited or (data and any(data == each[offset:] for each in _PLACEHOLDERS)):
        raise PlatformError(f"OpenI is still moving the log of job {job_id}; try again shortly")
    return LogPage(data, str(offset + len(data)))


def _without_half_a_character(log: bytes) -> bytes:
    """Leave out a last character of which only a part is written. JSON carries that as U+FFFD."""
    for _ in range(_MAX_BYTES_OF_HALF_A_CHARACTER):
        log = log.removesuffix(_REPLACEMENT_CHARACTER)
    return log
