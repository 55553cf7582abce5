"""Cuts a log's bytes into excerpts of whole lines, which can be put end to end on a page."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from pcm.domain.jobs import log_text, terminal_text
from pcm.domain.jobs.terminal_text import Run

EXCERPT_BYTES = 64 * 2**10
MAX_LINES = 1000

# An unfinished line is sent again as it grows. Beyond this length it goes on as a new line.
_LONGEST_OPEN_LINE = EXCERPT_BYTES // 4
_REST_OF_A_CHARACTER = re.compile(rb"[\x80-\xbf]{0,3}")
_FINGERPRINT = re.compile(r"([0-9]{1,6})-([0-9a-f]{8})-([0-9a-f]{8})")
_HEAD_BYTES = 256
_MOST_PLACES_TRIED, _MOST_FULL_COMPARISONS = 100_000, 100


class Line(NamedTuple):
    start: int
    runs: list[Run]
    is_focus: bool = False


@dataclass(frozen=True)
class Excerpt:
    """The lines of the bytes from `start` up to `stop`."""

    start: int
    stop: int
    lines: list[Line]
    resume: int
    """Where the next excerpt starts. If that is before `stop`, it draws the last line again."""


def last_lines(data: bytes, *, is_cut: bool, most: int = MAX_LINES) -> bytes:
    """Return the last lines. If the data `is_cut` at its start, its first line is left out.

    A line that fills all of the data is kept, from its first whole character.
    """
    if is_cut:
        rest = _REST_OF_A_CHARACTER.match(data)
        data = data[data.find(b"\n", 0, -1) + 1 or (rest.end() if rest else 0) :]
    parts = data[:-1].rsplit(b"\n", most)
    return data[len(parts[0]) + 1 :] if len(parts) > most else data


def first_lines(data: bytes, *, is_cut: bool, most: int = MAX_LINES) -> bytes:
    """Return the first lines. If the data `is_cut` at its end, its last line is left out.

    A line that fills all of the data is kept.
    """
    parts = data.split(b"\n", most)
    if len(parts) > most or (is_cut and len(parts) > 1):
        return data[: len(data) - len(parts[-1])]
    return data


def excerpt(data: bytes, start: int, *, may_grow: bool, focus: int | None = None) -> Excerpt:
    """Return the lines of the data that lies at `start` in a log.

    A line that was drawn several times shows its last text, or else the text at the offset `focus`.
    """
    if may_grow:
        # A character that is cut off at the end is left for the next excerpt.
        data = data[: log_text.decode(data, last=False)[1]]
    lines, at, stop = [], start, start + len(data)
    resume = stop
    for line in data.removesuffix(b"\n").split(b"\n") if data else ():
        is_focus = focus is not None and at <= focus <= at + len(line)
        upto = line.find(b"\r", focus - at) if focus is not None and is_focus else -1
        drawn = terminal_text.last_drawn(line if upto < 0 else line[:upto])
        lines.append(Line(at, terminal_text.runs(line[drawn.start : drawn.stop]), is_focus))
        resume, at = at + drawn.start, at + len(line) + 1
    is_open = may_grow and not data.endswith(b"\n") and stop - resume <= _LONGEST_OPEN_LINE
    return Excerpt(start, stop, lines, resume if is_open else stop)


def fingerprint(data: bytes) -> str:
    """Return a short text by which `locate` can find the data, and which does not reveal it."""
    return f"{len(data)}-{crc32(data[:_HEAD_BYTES]):08x}-{crc32(data):08x}"


def locate(wanted: str, data: bytes) -> int | None:
    """Return where the bytes with this fingerprint last occur: at the end, or at a line's start."""
    if not (match := _FINGERPRINT.fullmatch(wanted)):
        return None
    size, head, whole = int(match[1]), int(match[2], 16), int(match[3], 16)
    starts: list[int] = []
    start = len(data) - size
    while start >= 0 and len(starts) < _MOST_PLACES_TRIED:
        starts.append(start)
        start = data.rfind(b"\n", 0, start - 1) + 1 if start else -1
    likely = (x for x in starts if crc32(data[x : x + min(size, _HEAD_BYTES)]) == head)
    compared = islice(likely, _MOST_FULL_COMPARISONS)
    return next((x for x in compared if crc32(data[x : x + size]) == whole), None)
