"""Finds jobs through the list call, which is newest first and has no filter by id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.platforms.remote import RemoteJob
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import read
from pcm.platforms.octopus.families import Family
from pcm.platforms.octopus.payloads import Page
from pcm.platforms.octopus.records import Record
from pcm.platforms.octopus.transport import Route, Transport

PAGE_SIZE = 100
MAX_PAGES = 1000
CLOCK_SKEW = timedelta(minutes=15)


@dataclass(frozen=True)
class _Page:
    jobs: list[Record]
    total: int


@dataclass(frozen=True)
class JobList:
    """The jobs of one family in one workspace."""

    transport: Transport
    family: Family
    workspace: str
    prefix: str

    def named(self, name: str) -> list[Record]:
        pages = list(self._pages(searchKey=name))
        jobs = {job.id: job for page in pages for job in page.jobs}
        found = [job for job in jobs.values() if job.name == name]
        if not found and len(jobs) < pages[-1].total:
            raise Unreachable(f"the search for {name} matched a job that could not be read")
        return sorted(found, key=lambda job: job.created_at)

    def active(self) -> list[Record]:
        first = next(self._pages(searchKey=self.prefix))
        jobs = {job.id: job for job in first.jobs}
        if first.total > len(jobs):
            for status in self._unfinished():
                for page in self._pages(searchKey=self.prefix, status=status):
                    jobs.update((job.id, job) for job in page.jobs)
        ours = (job for job in jobs.values() if job.name.startswith(self.prefix))
        return [job for job in ours if not self.family.is_final(job.status)]

    def since(self, moment: datetime) -> list[Record]:
        earliest = max(0, int((moment - CLOCK_SKEW).timestamp()))
        pages = list(self._pages(searchKey=self.prefix, createdAtGte=earliest))
        jobs = {job.id: job for page in pages for job in page.jobs}
        if len(jobs) < pages[0].total:
            raise Unreachable("the list of jobs shrank, or had a job that could not be read")
        return [job for job in jobs.values() if job.name.startswith(self.prefix)]

    def among(self, wanted: Sequence[RemoteJob]) -> list[Record]:
        """Those of the wanted jobs that can be listed without wading through history."""
        ids = {job.id for job in wanted}
        seen = {job.id: job for job in self._recent(wanted)}
        filters: dict[str, str | int] = {"searchKey": self.prefix}
        if oldest := min((job.created_at for job in seen.values()), default=0):
            filters["createdAtLt"] = oldest + 1
        for status in filter(self.family.states.get, self._unfinished()):
            if ids <= seen.keys():
                break
            for page in self._pages(status=status, **filters):
                seen.update((job.id, job) for job in page.jobs)
        return [job for job in seen.values() if job.id in ids]

    def _recent(self, wanted: Sequence[RemoteJob]) -> Iterator[Record]:
        """The newest jobs in any status, for as long as at least half of them are wanted."""
        missing = {job.id for job in wanted}
        since = max(0, int((min(job.sent_at for job in wanted) - CLOCK_SKEW).timestamp()))
        for page in self._pages(searchKey=self.prefix, createdAtGte=since):
            yield from page.jobs
            found = missing.intersection(job.id for job in page.jobs)
            missing -= found
            worthwhile = page.total <= 2 * len(wanted) or len(found) >= PAGE_SIZE / 2
            if not missing or not worthwhile:
                return

    def _unfinished(self) -> list[str]:
        return [status for status in self.family.states if not self.family.is_final(status)]

    def _pages(self, **filters: str | int) -> Iterator[_Page]:
        for page in pages(self.transport, self.family.list, self.workspace, filters):
            jobs = (read(Record, entry) for entry in page.entries)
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
