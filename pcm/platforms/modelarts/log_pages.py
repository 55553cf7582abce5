"""Pages through logs, which ModelArts serves as lines from a given line, or only as a tail."""

from collections.abc import Callable

from pydantic import AliasChoices, Field

from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage
from pcm.platforms.modelarts.payloads import Payload

LINES_PER_REQUEST = 500
MAX_REQUESTS_FORWARD = 20
MAX_REQUESTS_BACK = 2000
GAP_NOTICE = b"[earlier output is out of reach on ModelArts]\n"


class LogCursor(Payload):
    """A position in a log: the task or file, and the last line read or else the next byte.

    It is stored as JSON, so the field names must not change.
    """

    source: str
    line: str = ""
    offset: int = 0

    def page(self, data: bytes, *, more: bool = False) -> LogPage:
        return LogPage(data, self.model_dump_json(), more)


class Lines(Payload):
    content: str | None
    start_line: str | None = None
    end_line: str | None = None

    @property
    def data(self) -> bytes:
        data = (self.content or "").encode(errors="replace")
        return data + b"\n" if data and not data.endswith(b"\n") else data

    def reversed(self) -> "Lines":
        lines = self.data.decode().split("\n")[:-1]
        content = "".join(f"{line}\n" for line in reversed(lines))
        return Lines(content=content, start_line=self.end_line, end_line=self.start_line)


class Tail(Payload):
    # Sites from before March 2022 misspell the key as `context`.
    content: str | None = Field(validation_alias=AliasChoices("content", "context"))
    full_size: int
    current_size: int | None = None

    @property
    def data(self) -> bytes:
        """The tail, in as many bytes as it has in the log, since positions are counted in those.

        A byte that is not UTF-8 arrives as U+FFFD, which would take three, so it becomes `?`.
        """
        content = self.content or ""
        data = content.encode(errors="replace")
        if len(data) > (self.current_size or self.full_size):
            return content.replace("\ufffd", "?").encode(errors="replace")
        return data


Fetch = Callable[[str], Lines]
"""Fetches the lines next to the one with this id.

An empty id means the end that reading starts from.
"""


def read_forward(position: LogCursor, fetch_newer: Fetch) -> LogPage:
    """Return about one page of the lines that follow the position."""
    data, line, more = b"", position.line, True
    for _ in range(MAX_REQUESTS_FORWARD):
        lines = fetch_newer(line)
        if not lines.data or not lines.end_line or lines.end_line == line:
            more = False
            break
        # It is not documented whether a page includes its base line.
        unread = lines.data.partition(b"\n")[2] if lines.start_line == line else lines.data
        if data and len(data) + len(unread) > LOG_PAGE_BYTES:
            break
        data, line = data + unread, lines.end_line
    return LogCursor(source=position.source, line=line).page(data, more=more)


def read_first_page(source: str, fetch_older: Fetch) -> LogPage:
    """Return the first page of a log that may open at its end, by paging backwards.

    If the start is too far back to reach, the page begins with `GAP_NOTICE`.
    """
    first, gap = Lines(content=None), GAP_NOTICE
    for _ in range(MAX_REQUESTS_BACK):
        lines = fetch_older(first.start_line or "")
        if not lines.data or not lines.start_line or lines.start_line == first.start_line:
            gap = b""
            break
        first = lines
    return LogCursor(source=source, line=first.end_line or "").page(gap + first.data, more=True)


def from_tail(position: LogCursor, tail: Tail) -> LogPage:
    """Return the unread part of a log's tail, after `GAP_NOTICE` if some output was missed."""
    unread = tail.full_size - position.offset
    data = tail.data[-unread:] if unread > 0 else b""
    if not data:
        return position.page(b"")
    offset = tail.full_size - len(data[LOG_PAGE_BYTES:])
    gap = GAP_NOTICE if len(data) < unread else b""
    return LogCursor(source=position.source, offset=offset).page(gap + data[:LOG_PAGE_BYTES])
