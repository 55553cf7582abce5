"""Finds jobs by id or by name in C2Net's one list of all kinds, whose order is not known."""

from collections.abc import Iterator, Sequence
from math import ceil

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.platforms import job_lists
from pcm.platforms.c2net.api import Api
from pcm.platforms.c2net.jobs import Job, ListReply
from pcm.platforms.job_lists import ActiveJobTracker, Page, Row
from pcm.platforms.lenient import name_in, read

PAGE_SIZE = 100


class JobList:
    def __init__(self, api: Api, prefix: str, ids_per_call: int) -> None:
        self._api = api
        self._prefix = prefix
        self._ids_per_call = ids_per_call
        self.tracker = ActiveJobTracker(prefix, self._pages_under_prefix, self._refresh)

    def by_ids(self, ids: Sequence[str]) -> Iterator[Job]:
        """Yield those of these jobs that the server lists. One that it omits may still exist."""
        for start in range(0, len(ids), self._ids_per_call):
            batch = ids[start : start + self._ids_per_call]
            reply = self._api.get("trainjob", ListReply, {"ids": ",".join(batch)})
            jobs = (read(Job, entry) for entry in reply.ot_jobs)
            yield from (job for job in jobs if job and job.id in batch)

    def named(self, name: str, kind: Kind | None = None) -> list[Sighting]:
        pages = job_lists.walk(lambda number, _: self._page(name, number, kind))
        return job_lists.jobs_named(name, list(pages))

    def _pages_under_prefix(self, whole: bool) -> Iterator[Page]:
        """Yield the pages of this installation's jobs.

        Unless the whole list is wanted, the newest jobs should come first. So if the first page
        turns out to be oldest first, the pages are read from the last one back.
        """
        pages = job_lists.walk(lambda number, _: self._page(self._prefix, number))
        first = next(pages)
        times = [row.created or 0 for row in first.rows]
        oldest_first = times == sorted(times) and len(set(times)) > 1
        if whole or not oldest_first or not first.total:
            yield first
            yield from pages
            return
        last = min(ceil(first.total / len(first.entries)), job_lists.MAX_PAGES)
        yield from (self._page(self._prefix, number) for number in range(last, 1, -1))
        yield first

    def _refresh(self, jobs: Sequence[Sighting]) -> list[Sighting]:
        """Return the current status of those of these jobs that can still be found."""
        seen = {job.id: job.sighting() for job in self.by_ids([job.id for job in jobs])}
        # The list by ids may leave out services, so any missing job is searched for by name.
        for name in {job.name for job in jobs if job.id not in seen}:
            seen.update((job.id, job) for job in self.named(name))
        return list(seen.values())

    def _page(self, search: str, number: int, kind: Kind | None = None) -> Page:
        query: dict[str, str | int] = {"pageIndex": number, "pageSize": PAGE_SIZE}
        reply = self._api.get("trainjob", ListReply, query | {"searchKey": search})
        jobs = (read(Job, entry) for entry in reply.ot_jobs)
        rows = [Row(job.sighting(kind), job.created_at) if job else None for job in jobs]
        return Page(rows, reply.total_size, [name_in(entry, "name") for entry in reply.ot_jobs])
