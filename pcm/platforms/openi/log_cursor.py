"""Records how far a train job's log has been read, and what its last lines were.

OpenI puts a job's diagnostics after its log, and nothing shows where diagnostics of several lines
begin. So their first lines are taken for the log's. When the log grows, other bytes take their
place, and the fingerprints in the cursor show from where to read on.
"""

import re
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple, Self
from zlib import crc32

_REMEMBERED_LINES = 32
_REMEMBERED_BYTES = 16 * 2**10
_LINE = re.compile(rb"\n[^\n]*|[^\n]+")


class LastRead(StrEnum):
    """What the previous page ended with."""

    UNKNOWN = ""
    """There was no page, or the cursor is a bare offset, which may lie beyond the log's end."""
    LOG = auto()
    DIAGNOSTICS = auto()
    LATE_LOG = auto()
    """Lines that reached OpenI after the diagnostics had been read."""


class Fingerprint(NamedTuple):
    """Stands for one line, with the newline before it."""

    size: int
    checksum: int

    @classmethod
    def of(cls, line: bytes) -> Self:
        return cls(len(line), crc32(line))


Fingerprints = tuple[Fingerprint, ...]


@dataclass(frozen=True)
class Cursor:
    offset: int
    """How many bytes of the log have been read."""
    last_read: LastRead = LastRead.UNKNOWN
    last_lines: Fingerprints = ()
    """The lines that end at `offset`."""
    diagnostics: Fingerprints = ()
    """Lines that were taken for the log's, and then replaced."""

    @classmethod
    def parse(cls, cursor: str | None) -> Self:
        offset, last_read, last_lines, diagnostics, *_ = f"{cursor or 0}:::".split(":")
        return cls(int(offset), LastRead(last_read), _parse(last_lines), _parse(diagnostics))

    def __str__(self) -> str:
        lines = (_format(self.last_lines), _format(self.diagnostics))
        return ":".join([str(self.offset), self.last_read, *lines])

    @property
    def start(self) -> int:
        """Where the remembered lines begin."""
        return self.offset - sum(line.size for line in self.last_lines)

    def checked_against(self, text: bytes) -> "Cursor":
        """Return the cursor before any lines that the text, read from `start`, no longer has."""
        position = 0
        for index, line in enumerate(self.last_lines):
            if Fingerprint.of(text[position : position + line.size]) != line:
                kept, replaced = self.last_lines[:index], self.last_lines[index:]
                return Cursor(self.start + position, self.last_read, kept, replaced)
            position += line.size
        return self

    def moved_over(self, text: bytes, last_read: LastRead) -> "Cursor":
        """Return the cursor at the end of this text, which was read from `start`."""
        lines = _LINE.findall(text[-_REMEMBERED_BYTES:])[-_REMEMBERED_LINES:]
        last_lines = tuple(map(Fingerprint.of, lines))
        return Cursor(self.start + len(text), last_read, last_lines, self.diagnostics)


def _parse(text: str) -> Fingerprints:
    pairs = (each.partition(".") for each in text.split(",") if each)
    return tuple(Fingerprint(int(size), int(checksum, 16)) for size, _, checksum in pairs)


def _format(lines: Fingerprints) -> str:
    return ",".join(f"{line.size}.{line.checksum:x}" for line in lines)
