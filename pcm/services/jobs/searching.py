"""Finds jobs by their filters, among those that the caller may read."""

from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.filters import JobFilter
from pcm.domain.jobs.views import Job
from pcm.domain.paging import Page, page_of
from pcm.services.shared import lookups, permissions, queries
from pcm.services.shared.context import Context
from pcm.store import job_search


def list_jobs(context: Context, wanted: JobFilter, limit: int, cursor: str | None) -> Page[Job]:
    """Return the newest jobs that match. `cursor` is the id of the job to start after."""
    owners = context.require(Action.READ_JOBS)
    with context.db.read() as tx:
        if wanted.platform is not None:
            lookups.require_platform(context, tx, wanted.platform)
        after = job_search.position(tx, cursor, owners) if cursor else None
        if cursor and not after:
            raise InvalidInput(
                "cursor: expected the `next` of an earlier page, which is the id of its last job",
                field="cursor",
            )
        found, details = job_search.search(tx, wanted, owners, after, limit + 1)
        page = page_of(found, limit, lambda job: job.id)
        views = queries.view_with(context.config, tx, page.items, details)
        return Page(permissions.conceal_jobs(context, tx, views), page.next)
