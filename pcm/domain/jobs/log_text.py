"""Logs as text. Offsets count bytes, so a reader can always carry on where it left off."""

import codecs
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Log:
    """A piece of a job's log, in which its attempts follow one another."""

    text: str
    offset: int
    """Where the next piece starts."""
    complete: bool
    """The job has ended and there is no more."""
    problem: str | None = None
    """Why the platform's latest output could not be fetched, if it could not."""

    def to_json(self) -> dict[str, Any]:
        answer = {"text": self.text, "offset": self.offset, "complete": self.complete}
        return answer | ({"problem": self.problem} if self.problem else {})


def decode(data: bytes, *, last: bool) -> tuple[str, int]:
    """The text, with bad bytes replaced, and the number of bytes used.

    A character that is cut off at the end is left for the next piece, unless this is the last.
    """
    return codecs.utf_8_decode(data, "replace", last)
