"""Finds jobs through Octopus's lists, which are newest first and have no filter by id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.platforms.remote import RemoteJob
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import read
from pcm.platforms.octopus.job_types import JobType
from pcm.platforms.octopus.jobs import JobRecord
from pcm.platforms.octopus.payloads import Page
from pcm.platforms.octopus.transport import Route, Transport

PAGE_SIZE = 100
MAX_PAGES = 1000
CLOCK_SKEW = timedelta(minutes=15)


@dataclass(frozen=True)
class _Page:
    jobs: list[JobRecord]
    total: int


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
        if not found and len(jobs) < pages[-1].total:
            raise Unreachable(f"the search for {name} matched a job that could not be read")
        return sorted(found, key=lambda job: job.created_at)

    def active(self) -> list[JobRecord]:
        """Return the active jobs under the prefix.

        If all of its jobs fit on one page, that is one call. Otherwise each active status is
        listed.
        """
        first = next(self._pages(searchKey=self.prefix))
        jobs = {job.id: job for job in first.jobs}
        if first.total > len(jobs):
            for status in self._active_statuses():
                for page in self._pages(searchKey=self.prefix, status=status):
                    jobs.update((job.id, job) for job in page.jobs)
        ours = (job for job in jobs.values() if job.name.startswith(self.prefix))
        return [job for job in ours if not self.job_type.is_final(job.status)]

    def since(self, cutoff: datetime) -> list[JobRecord]:
        """Return the jobs under the prefix back to `cutoff`. Raises if one may have been missed."""
        earliest = max(0, int((cutoff - CLOCK_SKEW).timestamp()))
        pages = list(self._pages(searchKey=self.prefix, createdAtGte=earliest))
        jobs = {job.id: job for page in pages for job in page.jobs}
        if len(jobs) < pages[0].total:
            raise Unreachable("the list of jobs shrank, or had a job that could not be read")
        return [job for job in jobs.values() if job.name.startswith(self.prefix)]

    def find_listed(self, wanted: Sequence[RemoteJob]) -> list[JobRecord]:
        """Return those of the wanted jobs that can be listed without paging through old jobs.

        The newest jobs are read first. Any that are still missing are sought under each active
        status.
        """
        ids = {job.id for job in wanted}
        seen = {job.id: job for job in self._recent(wanted)}
        filters: dict[str, str | int] = {"searchKey": self.prefix}
        if oldest := min((job.created_at for job in seen.values()), default=0):
            filters["createdAtLt"] = oldest + 1
        for status in filter(self.job_type.states.get, self._active_statuses()):
            if ids <= seen.keys():
                break
            for page in self._pages(status=status, **filters):
                seen.update((job.id, job) for job in page.jobs)
        return [job for job in seen.values() if job.id in ids]

    def _recent(self, wanted: Sequence[RemoteJob]) -> Iterator[JobRecord]:
        """Yield the newest jobs in any status, for as long as at least half of them are wanted."""
        missing = {job.id for job in wanted}
        since = max(0, int((min(job.sent_at for job in wanted) - CLOCK_SKEW).timestamp()))
        for page in self._pages(searchKey=self.prefix, createdAtGte=since):
            yield from page.jobs
            found = missing.intersection(job.id for job in page.jobs)
            missing -= found
            worthwhile = page.total <= 2 * len(wanted) or len(found) >= PAGE_SIZE / 2
            if not missing or not worthwhile:
                return

    def _active_statuses(self) -> list[str]:
        return [status for status in self.job_type.states if not self.job_type.is_final(status)]

    def _pages(self, **filters: str | int) -> Iterator[_Page]:
        for page in pages(self.transport, self.job_type.list, self.workspace, filters):
            jobs = (read(JobRecord, entry) for entry in page.entries)
            yield _Page([job for job in jobs if job], page.total_size)


def pages(
    transport: Transport,
    route: Route,
    workspace: str,
    filters: Mapping[str, str | int] | None = None,
) -> Iterator[Page]:
    listed = 0
    for index in range(1, MAX_PAGES + 1):
        query = {"pageIndex": index, "pageSize": PAGE_SIZE, **(filters or {})}
        page = transport.call(route, Page, workspace=workspace, query=query)
        yield page
        listed += len(page.entries)
        if not page.entries or listed >= page.total_size:
            return
    raise Unreachable(f"the list goes on past {MAX_PAGES} pages")
