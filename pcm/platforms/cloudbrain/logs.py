"""Reads a job's log from Elasticsearch, which has one document for each line.

A scroll is released at the end of each read, so it cannot serve as the cursor. The cursor is the
offset in the log file of the last line that was read.
"""

from collections.abc import Generator
from contextlib import closing, suppress

from pydantic import Field

from pcm.platforms.cloudbrain.api import Api
from pcm.platforms.cloudbrain.creation import ROLE
from pcm.platforms.cloudbrain.notebooks import without_tokens
from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage
from pcm.platforms.errors import PlatformError, Unreachable
from pcm.platforms.lenient import Many, Maybe, Record
from pcm.platforms.messages import Request

MAX_PAGES = 10_000
_SCROLL_LIFETIME = "5m"
_SCROLL_ROUTE = "/es/_search/scroll"


class _Source(Record):
    message: Maybe[str] = None


class _Hit(Record):
    source: _Source = Field(alias="_source")
    sort: Maybe[tuple[int]] = None


class _Hits(Record):
    hits: Many[_Hit]


class _Shards(Record):
    failed: int = 0


class _Results(Record):
    scroll_id: str | None = Field(None, alias="_scroll_id")
    timed_out: bool = Field(False, alias="timed_out")
    shards: Maybe[_Shards] = Field(None, alias="_shards")
    hits: _Hits


def read_log(api: Api, job_id: str, cursor: str | None, lines_per_call: int) -> LogPage:
    start = last_offset = int(cursor or -1)
    data, previous = bytearray(), None
    with closing(_lines(api, job_id, lines_per_call)) as lines:
        for number, hit in enumerate(lines):
            offset = hit.sort[0] if hit.sort else number
            # The log's collector may ship a line twice, and both copies then have one offset.
            if offset <= start or (offset, hit.source) == previous:
                continue
            previous = offset, hit.source
            line = without_tokens(hit.source.message or "").removesuffix("\n")
            data += f"{line}\n".encode(errors="replace")
            last_offset = offset
            if len(data) >= LOG_PAGE_BYTES:
                break
    return LogPage(bytes(data), str(last_offset))


def _lines(api: Api, job_id: str, lines_per_call: int) -> Generator[_Hit, None, None]:
    search = {
        "size": str(lines_per_call),
        "sort": "log.offset",
        "query": {"match": {"kubernetes.pod.name": f"{job_id}-{ROLE}-0"}},
    }
    request = Request(
        "POST", "/es/_search", {"_source": "message", "scroll": _SCROLL_LIFETIME}, json=search
    )
    scroll_id = None
    try:
        for _ in range(MAX_PAGES):
            results = api.search(request, _Results)
            scroll_id = results.scroll_id or scroll_id
            if results.timed_out:
                raise Unreachable("the log search timed out, and may have left lines out")
            if results.shards and results.shards.failed:
                raise Unreachable("part of the log's index failed, and may have left lines out")
            yield from results.hits.hits
            if not results.hits.hits or not scroll_id:
                return
            request = Request(
                "POST", _SCROLL_ROUTE, json={"scroll": _SCROLL_LIFETIME, "scroll_id": scroll_id}
            )
        raise PlatformError(f"the log goes on past {MAX_PAGES:,} pages")
    finally:
        if scroll_id:
            # A scroll that cannot be released expires by itself, so a failure is ignored.
            with suppress(PlatformError):
                api.search(Request("DELETE", _SCROLL_ROUTE, json={"scroll_id": scroll_id}), Record)
