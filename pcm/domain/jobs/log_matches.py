"""Finds text in a log. Escape codes are ignored, and so is the case of ASCII letters."""

from collections.abc import Iterator
from typing import NamedTuple

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs import terminal_text

MAX_QUERY_LENGTH = 200

_BYTES_BEFORE, _BYTES_AFTER = 80, 160


class Match(NamedTuple):
    """The first match in a line, with the text on either side of it."""

    offset: int
    """An offset in the log that lies within the line."""
    before: str
    text: str
    after: str
    line_end: int
    """The offset from which to look for the next match."""


def needle_for(query: str) -> bytes:
    if not 0 < len(query) <= MAX_QUERY_LENGTH or "\n" in query or "\r" in query:
        message = f"q: search for one line of 1 to {MAX_QUERY_LENGTH} characters"
        raise InvalidInput(message, field="q")
    return query.encode(errors="replace").lower()


def searchable_size(data: bytes) -> int:
    """Return how much of the data holds whole lines, which no later match can begin in."""
    return max(data.rfind(b"\n"), data.rfind(b"\r")) + 1


def find(needle: bytes, data: bytes, start: int) -> Iterator[Match]:
    """Yield the matches in the data that lies at `start`. A carriage return also ends a line."""
    data = data.replace(b"\r", b"\n")
    text = terminal_text.plain(data)
    folded, position = text.lower(), 0
    if needle not in folded:
        return
    # Removing the codes moved the text, so a line's place in the log is found from its number.
    lines, number = data.split(b"\n"), 0
    while (at := folded.find(needle, position)) >= 0:
        skipped = text.count(b"\n", position, at)
        start += sum(map(len, lines[number : number + skipped])) + skipped
        number += skipped
        first, stop = text.rfind(b"\n", 0, at) + 1, at + len(needle)
        last = end if (end := text.find(b"\n", stop)) >= 0 else len(text)
        shown = range(max(first, at - _BYTES_BEFORE), min(last, stop + _BYTES_AFTER))
        yield Match(
            offset=start + at - first,
            before="…" * (shown.start > first) + text[shown.start : at].decode(errors="ignore"),
            text=text[at:stop].decode(errors="replace"),
            after=text[stop : shown.stop].decode(errors="ignore") + "…" * (shown.stop < last),
            line_end=start + len(lines[number]),
        )
        position = last
