"""Finds jobs through Octopus's lists, which are newest first and have no filter by id."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import TypeVar

from pcm.domain.platforms.remote import RemoteJob
from pcm.platforms.contract import MAX_CLOCK_SKEW
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import name_in
from pcm.platforms.octopus.job_types import JobType
from pcm.platforms.octopus.jobs import JobPage, JobRecord
from pcm.platforms.octopus.payloads import Listed
from pcm.platforms.octopus.transport import Route, Transport

PAGE_SIZE = 100
MAX_PAGES = 5000
USUAL_CLOCK_SKEW = timedelta(minutes=15)
"""Allowed for in a poll, where a job that a list leaves out costs only another request."""

Page = TypeVar("Page", bound=Listed)


@dataclass(frozen=True)
class _Page:
    jobs: list[JobRecord]
    total: int
    unreadable: list[str | None]
    """The name in each entry that could not be read, or None where that is unknown too."""


@dataclass(frozen=True)
class JobList:
    """The jobs of one type in one workspace."""

    transport: Transport
    job_type: JobType
    workspace: str
    prefix: str

    def named(self, name: str) -> list[JobRecord]:
        """Return the jobs with this name, oldest first.

        Raises if none is found but one may be missed.
        """
        pages = list(self._pages(searchKey=name))
        jobs = {job.id: job for page in pages for job in page.jobs}
        found = [job for job in jobs.values() if job.name == name]
        if not found and _may_hide(pages, lambda each: each == name):
            raise Unreachable(f"the search for {name} changed, or had an unreadable job")
        return sorted(found, key=lambda job: job.created_at)

    def active(self) -> Iterator[JobRecord]:
        """Yield the active jobs under the prefix. A job may come twice, the later report last.

        If all of its jobs fit on one page, that is one call. Otherwise each active status is
        listed.
        """
        first = next(self._pages(searchKey=self.prefix))
        is_whole = first.total <= len({job.id for job in first.jobs})
        statuses = [] if is_whole else self._active_statuses()
        lists = (self._pages(searchKey=self.prefix, status=status) for status in statuses)
        final = set(filter(self.job_type.is_final, self.job_type.states))
        for page in chain([first], *lists):
            for job in page.jobs:
                if job.name.startswith(self.prefix) and job.status not in final:
                    yield job

    def since(self, cutoff: datetime) -> list[JobRecord]:
        """Return the jobs under the prefix back to `cutoff`. Raises if one may have been missed."""
        earliest = max(0, int((cutoff - MAX_CLOCK_SKEW).timestamp()))
        pages = list(self._pages(searchKey=self.prefix, createdAtGte=earliest))
        jobs = {job.id: job for page in pages for job in page.jobs}
        if _may_hide(pages, lambda name: name.startswith(self.prefix)):
            raise Unreachable("the list of jobs shrank, or had a job that could not be read")
        return [job for job in jobs.values() if job.name.startswith(self.prefix)]

    def find_listed(self, wanted: Sequence[RemoteJob]) -> Iterator[JobRecord]:
        """Yield those of the wanted jobs that can be listed without paging through old jobs.

        1. The newest jobs are read in any status, for as long as at least half of them are wanted.
        2. Any that are still missing are sought under each active status.
        3. The rest have ended, and may lie behind jobs that were sent after the poll began. So the
           first list is read further, for as long as that is cheaper than asking for them by id.

        Each list is limited to the names that start as all the wanted names do.
        """
        missing = {job.id for job in wanted}

        def take(page: _Page) -> Collection[JobRecord]:
            """Return the page's wanted jobs that no earlier page had."""
            new = {job.id: job for job in page.jobs if job.id in missing}
            missing.difference_update(new)
            return new.values()

        since = max(0, int((min(job.sent_at for job in wanted) - USUAL_CLOCK_SKEW).timestamp()))
        start = max(_common_start([job.name for job in wanted]), self.prefix, key=len)
        newest = self._pages(searchKey=start, createdAtGte=since)
        filters: dict[str, str | int] = {"searchKey": start}
        for page in newest:
            yield from (new := take(page))
            worthwhile = len(new) >= PAGE_SIZE / 2 or page.total <= 2 * len(wanted)
            if oldest := min((job.created_at for job in page.jobs), default=0):
                filters["createdAtLt"] = oldest + 1
            if not missing or not worthwhile:
                break
        for status in filter(self.job_type.states.get, self._active_statuses()):
            if missing:
                for page in self._pages(status=status, **filters):
                    yield from take(page)
        fruitless_pages = 0
        while fruitless_pages < len(missing) // 2 and (further := next(newest, None)):
            yield from (new := take(further))
            if not new:
                fruitless_pages += 1

    def _active_statuses(self) -> list[str]:
        return [status for status in self.job_type.states if not self.job_type.is_final(status)]

    def _pages(self, **filters: str | int) -> Iterator[_Page]:
        for page in pages(self.transport, self.job_type.list, JobPage, self.workspace, filters):
            jobs, unreadable = [], []
            for entry in page.entries or ():
                if type(entry) is JobRecord:
                    jobs.append(entry)
                else:
                    unreadable.append(name_in(entry, "name"))
            yield _Page(jobs, page.total_size, unreadable)


def _common_start(names: Sequence[str]) -> str:
    start, last = min(names), max(names)
    while not last.startswith(start):
        start = start[:-1]
    return start


def _may_hide(pages: Sequence[_Page], is_wanted: Callable[[str], bool]) -> bool:
    """Return whether a job with a wanted name may be missing from the pages of a whole list."""
    unreadable = [name for page in pages for name in page.unreadable]
    listed = len({job.id for page in pages for job in page.jobs}) + len(unreadable)
    if listed < max(page.total for page in pages):
        return True
    return any(name is None or is_wanted(name) for name in unreadable)


def pages(
    transport: Transport,
    route: Route,
    shape: type[Page],
    workspace: str,
    filters: Mapping[str, str | int] | None = None,
) -> Iterator[Page]:
    listed = 0
    for index in range(1, MAX_PAGES + 1):
        query = {"pageIndex": index, "pageSize": PAGE_SIZE, **(filters or {})}
        page = transport.call(route, shape, workspace=workspace, query=query)
        yield page
        listed += len(page.entries or ())
        if not page.entries or listed >= page.total_size:
            return
    raise Unreachable(f"the list goes on past {MAX_PAGES} pages")
