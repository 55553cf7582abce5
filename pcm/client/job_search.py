"""The client's methods for finding jobs."""

import builtins
from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.domain.jobs.views import Job
from pcm.domain.states import JobState


class JobSearch(Connection):
    def list(
        self,
        *,
        state: str | Iterable[str] | None = None,
        user: str | None = None,
        platform: str | None = None,
        limit: int | None = 100,
    ) -> builtins.list[Job]:
        """Return a `Job` for each of the newest `limit` jobs that match, newest first.

        `state` is one state or several. `platform` selects the jobs that have an attempt there.
        With `limit=None`, all matching jobs are returned.

        Raises `NotFound` if there is no such platform.
        """
        states = [state] if isinstance(state, str) else state or ()
        return services.queries.list_jobs(
            self._context,
            states=[arguments.member("state", each, JobState) for each in states],
            user=arguments.optional_label("user", user),
            platform=platform,
            limit=None if limit is None else arguments.count("limit", limit),
        )
