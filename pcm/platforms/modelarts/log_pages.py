"""Logs, which ModelArts serves as pages of lines between cursors, or as a tail."""

from collections.abc import Callable

from pydantic import AliasChoices, Field

from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage
from pcm.platforms.modelarts.payloads import Payload

LINES_PER_REQUEST = 500
MAX_REQUESTS_FORWARD = 20
MAX_REQUESTS_BACK = 2000
GAP = b"[earlier output is out of reach on ModelArts]\n"


class Place(Payload):
    """A cursor: the task or file being read, and the last line or else the next byte."""

    source: str
    line: str = ""
    offset: int = 0

    def page(self, data: bytes) -> LogPage:
        return LogPage(data, self.model_dump_json())


class Lines(Payload):
    content: str | None
    start_line: str | None = None
    end_line: str | None = None

    @property
    def data(self) -> bytes:
        data = (self.content or "").encode(errors="replace")
        return data + b"\n" if data and not data.endswith(b"\n") else data


class Tail(Payload):
    # Sites from before March 2022 misspell the key.
    content: str | None = Field(validation_alias=AliasChoices("content", "context"))
    full_size: int


Fetch = Callable[[str], Lines]
"""Gives the lines beside a cursor, which may be empty."""


def read_on(place: Place, newer: Fetch) -> LogPage:
    data, line = b"", place.line
    for _ in range(MAX_REQUESTS_FORWARD):
        lines = newer(line)
        if not lines.data or not lines.end_line or lines.end_line == line:
            break
        if data and len(data) + len(lines.data) > LOG_PAGE_BYTES:
            break
        data, line = data + lines.data, lines.end_line
    return Place(source=place.source, line=line).page(data)


def rewind(source: str, older: Fetch) -> LogPage:
    """The first page of a log that can be entered only at its end."""
    first, gap = Lines(content=None), GAP
    for _ in range(MAX_REQUESTS_BACK):
        lines = older(first.start_line or "")
        if not lines.data or not lines.start_line or lines.start_line == first.start_line:
            gap = b""
            break
        first = lines
    return Place(source=source, line=first.end_line or "").page(gap + first.data)


def from_tail(place: Place, tail: Tail) -> LogPage:
    unread = tail.full_size - place.offset
    data = (tail.content or "").encode(errors="replace")[-unread:] if unread > 0 else b""
    if not data:
        return place.page(b"")
    offset = tail.full_size - len(data[LOG_PAGE_BYTES:])
    gap = GAP if len(data) < unread else b""
    return Place(source=place.source, offset=offset).page(gap + data[:LOG_PAGE_BYTES])
