"""Finds jobs through CloudBrain's list, which is newest first and has no filter by id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.platforms import job_lists
from pcm.platforms.cloudbrain.api import Api
from pcm.platforms.cloudbrain.jobs import ListedJob, ListReply
from pcm.platforms.contract import MAX_CLOCK_SKEW
from pcm.platforms.job_lists import Page
from pcm.platforms.lenient import name_in, read


@dataclass(frozen=True)
class JobList:
    api: Api
    username: str
    page_size: int

    def named(self, wanted: RemoteName) -> list[Sighting]:
        """Return the jobs with this name, oldest first.

        Some servers ignore the filter by name, so reading stops at a page that is older than the
        send.
        """
        cutoff = (wanted.sent_at - MAX_CLOCK_SKEW).timestamp()
        pages: list[Page] = []
        times: list[float] = []
        # The older server spells the filter `job_name`, so both spellings are sent.
        for page in self.pages(wanted.kind, jobName=wanted.name, job_name=wanted.name):
            pages.append(page)
            times += (row.created or 0 for row in page.rows)
            newest_first = len(set(times)) > 1 and times == sorted(times, reverse=True)
            if newest_first and page.predates(cutoff):
                break
        return job_lists.jobs_named(wanted.name, pages, newest_first=True)

    def find_listed(self, wanted: Sequence[RemoteJob]) -> Iterator[Sighting]:
        """Yield those of the wanted jobs that are cheap to find in the list.

        Reading stops when the pages with no wanted job have cost as many calls as asking for the
        rest by id would.
        """
        missing = {job.id: job.kind for job in wanted}
        wasted_pages = 0
        for page in self.pages() if missing else ():
            before = len(missing)
            for row in page.rows:
                if kind := missing.pop(row.sighting.id, None):
                    yield replace(row.sighting, kind=kind)
            wasted_pages += len(missing) == before
            if wasted_pages >= len(missing):
                return

    def pages(self, kind: Kind = Kind.TRAIN, **filters: str) -> Iterator[Page]:
        return job_lists.walk(lambda _, offset: self.page(offset, kind, **filters))

    def page(self, offset: int, kind: Kind = Kind.TRAIN, **filters: str) -> Page:
        paging: dict[str, str | int] = {"size": self.page_size, "offset": offset}
        reply = self.api.get("v1/jobs", ListReply, {**paging, "username": self.username, **filters})
        jobs = (read(ListedJob, entry) for entry in reply.jobs)
        names = [name_in(entry, "name") for entry in reply.jobs]
        return Page([job.row(kind) if job else None for job in jobs], reply.total, names)
