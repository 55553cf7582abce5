"""Reads a platform's paged list of jobs, where names may repeat and status cannot be filtered."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from pcm.domain.platforms.remote import Sighting
from pcm.platforms.errors import Unreachable

MAX_PAGES = 5000
FULL_READ_SECONDS = 3600
LATE_LISTING_SECONDS = 900
"""A job may appear in the list this long after a job that was created later."""


@dataclass(frozen=True)
class Row:
    """One job in a list."""

    sighting: Sighting
    created: float | None
    """When the job was created, in Unix seconds by the platform's clock."""


@dataclass(frozen=True)
class Page:
    entries: Sequence[Row | None]
    """None stands for an entry that could not be read."""
    total: int | None
    """The length of the whole list, if the platform states it."""
    names: Sequence[str | None] = ()
    """The name in each entry, from `lenient.name_in`, whether or not the entry could be read."""

    @property
    def rows(self) -> list[Row]:
        return [row for row in self.entries if row]

    def may_hide(self, is_wanted: Callable[[str], bool]) -> bool:
        """Return whether an entry that could not be read has a wanted name, or an unknown one."""
        return any(
            row is None and (name is None or is_wanted(name))
            for row, name in zip_longest(self.entries, self.names)
        )

    def predates(self, moment: float) -> bool:
        """Return whether every entry is known to have been created before this Unix time."""
        return all(row and row.created and row.created < moment for row in self.entries)


def walk(fetch: Callable[[int, int], Page]) -> Iterator[Page]:
    """Yield every page of a list, whatever page size the server chooses.

    `fetch` takes the page's number, from 1, and how many entries came before it. This raises
    `Unreachable` if the list repeats a page, ends before its stated length or never ends.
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


def jobs_named(name: str, pages: Sequence[Page], *, newest_first: bool = False) -> list[Sighting]:
    """Return the jobs of exactly this name, the oldest first.

    An empty result says that no such job exists. If none is found but one may have been missed,
    this raises `Unreachable` instead. `newest_first` describes the order of `pages`.
    """
    rows = {row.sighting.id: row for page in pages for row in page.rows}
    found = [row for row in rows.values() if row.sighting.name == name]
    if not found and any(page.may_hide(lambda each: each == name) for page in pages):
        raise Unreachable(f"the search for {name} found an entry that could not be read")
    if not found and (pages[-1].total or 0) < (pages[0].total or 0):
        raise Unreachable(f"the list of jobs shrank during the search for {name}")
    if newest_first:
        found.reverse()
    return [row.sighting for row in sorted(found, key=lambda row: row.created or 0)]


def jobs_with_prefix(prefix: str, pages: Sequence[Page]) -> list[Sighting]:
    """Return every job under a prefix, or raise `Unreachable` if one may have been missed."""
    unreadable = any(page.may_hide(lambda name: name.startswith(prefix)) for page in pages)
    if unreadable or (pages[-1].total or 0) < (pages[0].total or 0):
        raise Unreachable("the list of jobs shrank, or had a job that could not be read")
    found = {row.sighting.id: row.sighting for page in pages for row in page.rows}
    return [job for job in found.values() if job.name.startswith(prefix)]


class ActiveJobTracker:
    """Tracks the active jobs under a prefix, for a platform that cannot list only active jobs.

    Only the full list shows them all, so it is read on the first call and then hourly. An ended
    job stays ended, so in between it is enough to read the new jobs and those that were active.
    """

    def __init__(
        self,
        prefix: str,
        pages: Callable[[bool], Iterable[Page]],
        look_up: Callable[[Sequence[Sighting]], Iterable[Sighting]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`pages(True)` will be read to its end. `pages(False)` should start with the newest jobs.

        `look_up` returns fresh reports for jobs that were active and that the pages did not show.
        """
        self._prefix = prefix
        self._pages = pages
        self._look_up = look_up
        self._clock = clock
        self._lock = threading.Lock()
        self._full_read_due_at: float | None = None
        self._newest_created = 0.0
        self._active: dict[str, Sighting] = {}

    def active(self) -> list[Sighting]:
        with self._lock:
            whole = self._full_read_due_at is None or self._clock() >= self._full_read_due_at
            rows = list(self._rows(whole))
            seen = {row.sighting.id: row.sighting for row in rows}
            unseen = [job for job in self._active.values() if job.id not in seen]
            seen.update((job.id, job) for job in self._look_up(unseen))
            ours = (job for job in seen.values() if job.name.startswith(self._prefix))
            self._active = {job.id: job for job in ours if not job.over}
            self._newest_created = max((row.created or 0 for row in rows), default=0)
            if whole:
                self._full_read_due_at = self._clock() + FULL_READ_SECONDS
            return list(self._active.values())

    def history(self) -> list[Sighting]:
        """Return every job under the prefix, including ended ones."""
        return jobs_with_prefix(self._prefix, list(self._pages(True)))

    def _rows(self, whole: bool) -> Iterator[Row]:
        """Yield the list's rows. Unless `whole`, stop after a page of old jobs, none active."""
        for page in self._pages(whole):
            yield from page.rows
            stale = page.predates(self._newest_created - LATE_LISTING_SECONDS)
            if not whole and stale and not any(r.sighting.id in self._active for r in page.rows):
                return
