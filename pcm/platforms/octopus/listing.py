"""Finds jobs through the list call, which is newest first and has no filter by id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from pcm.domain.remote import RemoteJob
from pcm.platforms.errors import Unreachable
from pcm.platforms.octopus.payloads import JobPage
from pcm.platforms.octopus.training import TrainJob, read_job
from pcm.platforms.octopus.transport import LIST_JOBS, Transport

PAGE_SIZE = 100
MAX_PAGES = 1000
CLOCK_SKEW = timedelta(minutes=15)

# In the order of a job's life, so that one which moves on between two calls is still seen.
_ACTIVE = ("preparing", "pending", "running")
_DEFINED_BUT_UNUSED = ("suspended", "unknown")


@dataclass(frozen=True)
class _Page:
    jobs: list[TrainJob]
    total: int


@dataclass(frozen=True)
class JobList:
    """The train jobs of one workspace."""

    transport: Transport
    workspace: str
    prefix: str

    def named(self, name: str) -> list[TrainJob]:
        pages = list(self._pages(searchKey=name))
        jobs = {job.id: job for page in pages for job in page.jobs}
        found = [job for job in jobs.values() if job.name == name]
        if not found and len(jobs) < pages[-1].total:
            raise Unreachable(f"the search for {name} matched a job that could not be read")
        return sorted(found, key=lambda job: job.created_at)

    def active(self) -> list[TrainJob]:
        jobs = {
            job.id: job
            for status in (*_ACTIVE, *_DEFINED_BUT_UNUSED)
            for page in self._pages(searchKey=self.prefix, status=status)
            for job in page.jobs
        }
        return [job for job in jobs.values() if job.name.startswith(self.prefix)]

    def among(self, wanted: Sequence[RemoteJob]) -> list[TrainJob]:
        """Those of the wanted jobs that can be listed without wading through history."""
        ids = {job.id for job in wanted}
        seen = {job.id: job for job in self._recent(wanted)}
        filters: dict[str, str | int] = {"searchKey": self.prefix}
        if oldest := min((job.created_at for job in seen.values()), default=0):
            filters["createdAtLt"] = oldest + 1
        for status in _ACTIVE:
            if ids <= seen.keys():
                break
            for page in self._pages(status=status, **filters):
                seen.update((job.id, job) for job in page.jobs)
        return [job for job in seen.values() if job.id in ids]

    def _recent(self, wanted: Sequence[RemoteJob]) -> Iterator[TrainJob]:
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

    def _pages(self, **filters: str | int) -> Iterator[_Page]:
        listed = 0
        for index in range(1, MAX_PAGES + 1):
            query = {"pageIndex": index, "pageSize": PAGE_SIZE, **filters}
            page = self.transport.call(LIST_JOBS, JobPage, workspace=self.workspace, query=query)
            yield _Page([job for job in map(read_job, page.train_jobs) if job], page.total_size)
            listed += len(page.train_jobs)
            if not page.train_jobs or listed >= page.total_size:
                return
        raise Unreachable(f"the list of jobs goes on past {MAX_PAGES} pages")
