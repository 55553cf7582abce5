"""The `console` benchmark: each page's time and size, with a year of jobs and a long queue."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from http import HTTPStatus
from statistics import median
from urllib.parse import unquote, urljoin

import requests

from benchmarks.speed.api_server import api_server, signed_in
from benchmarks.speed.console_log import measure_log
from benchmarks.speed.console_pages import addresses
from benchmarks.speed.figures import Figure
from benchmarks.speed.long_queue import add_long_queue
from benchmarks.speed.options import Options
from benchmarks.speed.searches import callers_tokens
from benchmarks.speed.stored_jobs import stored_jobs

ROUNDS = 5
_MOST_MILLISECONDS = 300
_MOST_KILOBYTES = 300
# A page's style sheets, scripts and pictures, and the modules that a script imports.
_LOADED_FILE = re.compile(r'(?:href|src)="(/static/[^"]+)"|^import [^"]*"([^"]+)"', re.MULTILINE)


@dataclass
class Case:
    """One caller's request for a page, and what it took."""

    caller: str
    browser: requests.Session
    root: str
    path: str
    first_ms: float = 0
    later_ms: list[float] = field(default_factory=list)
    kilobytes: float = 0

    def __str__(self) -> str:
        return f"{self.caller}, `{unquote(self.path)}`"

    @property
    def usual_ms(self) -> float:
        return median(self.later_ms)

    def open(self) -> bool:
        """Load the page as a browser with an empty cache would. Return whether the caller may."""
        reply, self.first_ms = self._get()
        if reply.status_code == HTTPStatus.FORBIDDEN and self.caller != "operator":
            return False
        self.kilobytes = self._size_with_files(reply, set()) / 1000
        return True

    def repeat(self) -> None:
        reply, milliseconds = self._get()
        reply.raise_for_status()
        self.later_ms.append(milliseconds)

    def _get(self) -> tuple[requests.Response, float]:
        began = time.perf_counter()
        reply = self.browser.get(self.root + self.path)
        return reply, (time.perf_counter() - began) * 1000

    def _size_with_files(self, reply: requests.Response, loaded: set[str]) -> int:
        reply.raise_for_status()
        size = len(reply.content)
        for linked, imported in _LOADED_FILE.findall(reply.text):
            if (url := urljoin(reply.url, linked or imported)) not in loaded:
                loaded.add(url)
                size += self._size_with_files(self.browser.get(url), loaded)
        return size


def measure_console(options: Options) -> Iterator[Figure]:
    with stored_jobs(options) as stored:
        add_long_queue(stored, options)
        pages, tokens = addresses(stored, options), callers_tokens(stored.pcm)
        testbed = stored.pcm.testbed
        testbed.wait_until_idle(0.3, options.scaled(120, least=10))
        total = testbed.sql("SELECT count(*) FROM jobs")
        queued = testbed.sql("SELECT count(*) FROM jobs WHERE state = 'queued'")
        yield Figure("Stored", f"{total:,} jobs, of which {queued:,} are queued")
        with api_server(testbed) as server:
            options.announce(f"pages from the server, whose process id is {server.pid}", testbed)
            yield from _measure_pages(server.url, pages, tokens, options.scaled(ROUNDS, least=2))
    yield from measure_log(options)


def _measure_pages(
    root: str, pages: Mapping[str, Sequence[str]], tokens: Mapping[str, str], rounds: int
) -> Iterator[Figure]:
    """Request each case once in every round, so that the server never has the page just read."""
    with ExitStack() as stack:
        browsers = {name: stack.enter_context(signed_in(root, x)) for name, x in tokens.items()}
        cases: dict[str, list[Case]] = {}
        for name, paths in pages.items():
            possible = (Case(*caller, root, path) for path in paths for caller in browsers.items())
            cases[name] = [case for case in possible if case.open()]
        everything = [case for each in cases.values() for case in each]
        for case in rounds * everything:
            case.repeat()
    for name, each in cases.items():
        yield _figure(name, each)
    slowest = max(everything, key=lambda case: case.first_ms)
    yield Figure(f"The slowest first request: {slowest}", f"{slowest.first_ms:.0f} ms")


def _figure(page: str, cases: Sequence[Case]) -> Figure:
    slowest = max(cases, key=lambda case: case.usual_ms)
    largest = max(case.kilobytes for case in cases)
    typical = median(case.usual_ms for case in cases)
    return Figure(
        f"{page}, over {len(cases)} cases",
        f"{typical:.0f} ms; at most {slowest.usual_ms:.0f} ms ({slowest}) and {largest:.0f} kB",
        f"{_MOST_MILLISECONDS} ms, {_MOST_KILOBYTES} kB",
        slowest.usual_ms <= _MOST_MILLISECONDS and largest < _MOST_KILOBYTES,
    )
