"""Reading a list of jobs that has no filter by status, and in which names may repeat."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pcm.domain.platforms.remote import Sighting
from pcm.platforms.errors import Unreachable

MAX_PAGES = 5000
RECOUNT_SECONDS = 3600
LATE_LISTING_SECONDS = 900


@dataclass(frozen=True)
class Row:
    sighting: Sighting
    created: float | None
    """In Unix seconds, by the platform's clock."""


@dataclass(frozen=True)
class Page:
    entries: Sequence[Row | None]
    """None stands for an entry that could not be read."""
    total: int | None

    @property
    def rows(self) -> list[Row]:
        return [row for row in self.entries if row]

    def predates(self, moment: float) -> bool:
        return all(row and row.created and row.created < moment for row in self.entries)


def walk(fetch: Callable[[int, int], Page]) -> Iterator[Page]:
    """Every page, whatever size the server cuts them to.

    `fetch` takes the page's number, from 1, and how many entries came before it.
    """
    listed = 0
    previous: set[str] = set()
    for number in range(1, MAX_PAGES + 1):
        page = fetch(number, listed)
        ids = {row.sighting.id for row in page.rows}
        if ids and ids == previous:
            raise Unreachable("the list of jobs gave the same page twice")
        if not page.entries and listed < (page.total or 0):
            raise Unreachable("the list of jobs ended before its stated length")
        yield page
        listed, previous = listed + len(page.entries), ids
        if not page.entries or (page.total is not None and listed >= page.total):
            return
    raise Unreachable(f"the list of jobs goes on past {MAX_PAGES} pages")


def named(name: str, pages: Sequence[Page], *, newest_first: bool = False) -> list[Sighting]:
    """The jobs of exactly this name, oldest first. None is an answer only if none was missed."""
    rows = {row.sighting.id: row for page in pages for row in page.rows}
    found = [row for row in rows.values() if row.sighting.name == name]
    if not found and any(None in page.entries for page in pages):
        raise Unreachable(f"the search for {name} met a job that could not be read")
    if not found and (pages[-1].total or 0) < (pages[0].total or 0):
        raise Unreachable(f"the list of jobs shrank during the search for {name}")
    if newest_first:
        found.reverse()
    return [row.sighting for row in sorted(found, key=lambda row: row.created or 0)]


def prefixed(prefix: str, pages: Sequence[Page]) -> list[Sighting]:
    """Every job under a prefix, or an error if one may have been missed."""
    unreadable = any(None in page.entries for page in pages)
    if unreadable or (pages[-1].total or 0) < (pages[0].total or 0):
        raise Unreachable("the list of jobs shrank, or had a job that could not be read")
    found = {row.sighting.id: row.sighting for page in pages for row in page.rows}
    return [job for job in found.values() if job.name.startswith(prefix)]


class Census:
    """The active jobs under a prefix.

    Only the whole history shows them all, so that is read at first and then hourly. An ended job
    stays ended, so in between it is enough to read the new jobs and those that were active.
    """

    def __init__(
        self,
        prefix: str,
        pages: Callable[[bool], Iterable[Page]],
        look_up: Callable[[Sequence[Sighting]], Iterable[Sighting]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`pages(True)` is to be read whole; `pages(False)` should start with the newest jobs."""
        self._prefix = prefix
        self._pages = pages
        self._look_up = look_up
        self._clock = clock
        self._lock = threading.Lock()
        self._recount_at: float | None = None
        self._newest = 0.0
        self._active: dict[str, Sighting] = {}

    def active(self) -> list[Sighting]:
        with self._lock:
            whole = self._recount_at is None or self._clock() >= self._recount_at
            rows = list(self._rows(whole))
            seen = {row.sighting.id: row.sighting for row in rows}
            unseen = [job for job in self._active.values() if job.id not in seen]
            seen.update((job.id, job) for job in self._look_up(unseen))
            ours = (job for job in seen.values() if job.name.startswith(self._prefix))
            self._active = {job.id: job for job in ours if not job.over}
            self._newest = max((row.created or 0 for row in rows), default=0)
            if whole:
                self._recount_at = self._clock() + RECOUNT_SECONDS
            return list(self._active.values())

    def history(self) -> list[Sighting]:
        return prefixed(self._prefix, list(self._pages(True)))

    def _rows(self, whole: bool) -> Iterator[Row]:
        for page in self._pages(whole):
            yield from page.rows
            stale = page.predates(self._newest - LATE_LISTING_SECONDS)
            if not whole and stale and not any(r.sighting.id in self._active for r in page.rows):
                return
