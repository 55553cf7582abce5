"""The client's methods for finding jobs."""

import builtins
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from pcm import arguments
from pcm.client.connection import Connection, collect, services
from pcm.client.operations import operation
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.domain.names import Noun
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page


class JobSearch(Connection):
    @operation("GET /v1/jobs", Action.READ_JOBS, only_reads=True)
    def list_page(
        self,
        *,
        state: str | Iterable[str] | None = None,
        user: str | None = None,
        org: str | None = None,
        platform: str | None = None,
        kind: str | None = None,
        name: str | None = None,
        key: str | None = None,
        label: str | Iterable[str] | Mapping[str, str | None] | None = None,
        sweep: str | None = None,
        created_before: str | datetime | timedelta | None = None,
        created_after: str | datetime | timedelta | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Page[Job]:
        """Return a `Page` with a `Job` for each job that matches every filter, newest first.

        `state` is one state or several, of which a job must have one. `label` is `name=value`, or
        `name` for any value; of several, a job must have all. `platform` selects the jobs that
        have an attempt there, and `sweep` is a sweep's id. The other texts must match exactly.

        `created_before` and `created_after` take an RFC 3339 time, a date, or a duration before now
        such as `7d`. A date, or a time without an offset, is in UTC. A job that was created at
        exactly that time counts as after it.

        For the next page, give the same filters, and this page's `next` as `cursor`. That is the id
        of the page's last job.

        Raises `NotFound` if there is no such platform, and `InvalidInput` if `cursor` names no job.
        """
        wanted = arguments.job_filter(
            state,
            label,
            user=user,
            org=org,
            platform=platform,
            kind=kind,
            name=name,
            key=key,
            sweep=sweep,
            created_before=created_before,
            created_after=created_after,
        )
        paging = arguments.page_size(limit), arguments.optional_id("cursor", cursor)
        return services.searching.list_jobs(self._context, wanted, *paging)

    def list(
        self,
        *,
        state: str | Iterable[str] | None = None,
        user: str | None = None,
        org: str | None = None,
        platform: str | None = None,
        kind: str | None = None,
        name: str | None = None,
        key: str | None = None,
        label: str | Iterable[str] | Mapping[str, str | None] | None = None,
        sweep: str | None = None,
        created_before: str | datetime | timedelta | None = None,
        created_after: str | datetime | timedelta | None = None,
        limit: int | None = 100,
        cursor: str | None = None,
    ) -> builtins.list[Job]:
        """Return a `Job` for each of the newest `limit` jobs that match, newest first.

        The filters are those of `list_page`. With `limit=None`, all matching jobs are returned.
        With a job's id as `cursor`, the list starts after that job.

        Raises `NotFound` if there is no such platform, and `InvalidInput` if `cursor` names no job.
        """
        # Every page needs these, and an iterator can be read only once.
        states, labels = (tuple(x) if isinstance(x, Iterator) else x for x in (state, label))

        def read_page(size: int, start: str | None) -> Page[Job]:
            return self.list_page(
                state=states,
                user=user,
                org=org,
                platform=platform,
                kind=kind,
                name=name,
                key=key,
                label=labels,
                sweep=sweep,
                created_before=created_before,
                created_after=created_after,
                limit=size,
                cursor=start,
            )

        return collect(read_page, limit, cursor)

    @operation("POST /v1/id-lookups", Action.READ_JOBS)
    def resolve(self, references: Iterable[str], *, only: Noun | None = None) -> builtins.list[str]:
        """Return the full id of the job, sweep or pipeline that each reference means, in order.

        The first of these that has a match decides:

        1. The full id of anything that the caller may read.
        2. The name of one of the caller's own. A direct client's own are its login name's.
        3. The start of the id of one of the caller's own.
        4. At least the first 4 characters of the id of anything that the caller may read.

        `only` limits the last three to jobs, to sweeps or to pipelines.

        Raises `NotFound` if a reference has no match, and `InvalidInput` if it has several.
        """
        if only not in ("job", "sweep", "pipeline", None):
            raise InvalidInput("only: expected job, sweep or pipeline", field="only")
        given = arguments.labels("references", references)
        return services.resolving.resolve(self._context, given, only, self._actor(None))
