"""Turns a log's bytes into text. Offsets count bytes, so a reader can resume where it stopped."""

import codecs
from dataclasses import dataclass

from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Key,
)


@dataclass(frozen=True)
class Log(JsonRecord):
    """A piece of a job's log. The log has the output of the job's attempts, one after another."""

    text: str
    offset: int
    """The byte offset at which the next piece starts."""
    complete: bool
    """Whether the job has ended and this is the end of its log."""
    problem: str | None = None
    """Why the platform's latest output could not be fetched, if it could not."""

    _json_keys = (..., Key("problem", when=lambda log: log.problem))


def decode(data: bytes, *, last: bool) -> tuple[str, int]:
    """Return the text, with invalid bytes replaced, and the number of bytes that were used.

    A character that is cut off at the end is left for the next piece, unless this is the `last`.
    """
    return codecs.utf_8_decode(data, "replace", last)
