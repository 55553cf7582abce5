"""Serves logs as Elasticsearch does: each line is a search hit, paged with a scroll context."""

import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from pcm.emulators.binding import BindingError, from_json, parse_json
from pcm.emulators.cloudbrain.api import endpoint
from pcm.emulators.messages import Refusal, Request, Response, error_page, json_response
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.cloudbrain.emulator import CloudBrainEmulator

MAX_HITS = 10_000
MAX_SCROLLS = 500

_Hit = dict[str, Any]
_Form = TypeVar("_Form")


@dataclass(frozen=True)
class _Query:
    match: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Search:
    sort: str = ""
    query: _Query = field(default_factory=_Query)


@dataclass(frozen=True)
class _ScrollRequest:
    scroll: str = ""
    scroll_id: str = field(default="", metadata={"key": "scroll_id"})


@dataclass(frozen=True)
class _Scroll:
    hits: Iterator[_Hit]
    size: int
    expires_at: float


class Logs:
    def __init__(self, site: "CloudBrainEmulator") -> None:
        self._site = site
        self._scrolls: dict[str, _Scroll] = {}

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("logs", "POST /es/_search", self._search, tokens),
            endpoint("logs", "POST /es/_search/scroll", self._next_page, tokens),
            endpoint("release", "DELETE /es/_search/scroll", self._release, tokens),
        ]

    def open_scrolls(self) -> int:
        """Drop the scroll contexts that have expired, and return how many remain."""
        now = time.time()
        self._scrolls = {id: each for id, each in self._scrolls.items() if each.expires_at > now}
        return len(self._scrolls)

    def _search(self, request: Request) -> Response:
        if not self._site.logs_allowed:
            return error_page(403)
        form = _read(_Search, request)
        size = str((parse_json(request.body) or {}).get("size", 10))
        if not re.fullmatch(r"[0-9]{1,5}", size) or int(size) > MAX_HITS:
            raise _refusal(400, "illegal_argument_exception")
        if self.open_scrolls() >= MAX_SCROLLS:
            raise _refusal(500, "too_many_scroll_contexts")
        hits = self._hits(form.query.match.get("kubernetes.pod.name", ""))
        ordered = iter(hits) if form.sort == "log.offset" else reversed(hits)
        return self._page(secrets.token_urlsafe(), ordered, int(size), request.query.get("scroll"))

    def _next_page(self, request: Request) -> Response:
        form = _read(_ScrollRequest, request)
        scroll = self._scrolls.pop(form.scroll_id, None)
        if scroll is None or scroll.expires_at <= time.time():
            raise _refusal(404, "search_context_missing_exception")
        return self._page(form.scroll_id, scroll.hits, scroll.size, form.scroll)

    def _release(self, request: Request) -> Response:
        freed = self._scrolls.pop(_read(_ScrollRequest, request).scroll_id, None) is not None
        return json_response({"succeeded": True, "num_freed": int(freed)}, 200 if freed else 404)

    def _page(self, id: str, hits: Iterator[_Hit], size: int, keep_for: str | None) -> Response:
        page = {"took": 1, "timed_out": False, "hits": {"hits": list(islice(hits, size))}}
        page["_shards"] = {"total": 5, "failed": self._site.failed_shards}
        if keep_for:
            self._scrolls[id] = _Scroll(hits, size, time.time() + _seconds(keep_for))
            page["_scroll_id"] = id
        return json_response(page)

    def _hits(self, pod: str) -> list[_Hit]:
        job = self._site.find_job(pod.partition("-")[0])
        if job is None or pod not in self._site.records[job.id].pods:
            return []
        hits, offset = [], 0
        for line in job.log_lines:
            source = {"message": line.decode(errors="replace")}
            for copy in range(2 if self._site.ships_lines_twice else 1):
                hits.append({"_id": f"{offset}-{copy}", "_source": source, "sort": [offset]})
            offset += len(line) + 1
        return hits


def _read(form_type: type[_Form], request: Request) -> _Form:
    try:
        return from_json(form_type, request.body)
    except BindingError:
        raise _refusal(400, "parsing_exception") from None


def _seconds(duration: str) -> int:
    match = re.fullmatch(r"([0-9]{1,6})([smh])", duration)
    if match is None:
        raise _refusal(400, "parse_exception")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]


def _refusal(status: int, kind: str) -> Refusal:
    return Refusal(json_response({"error": {"type": kind}, "status": status}, status))
