"""The client's methods for recovering after the database was restored from a backup."""

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.recovery import Survey


class Recovery(Connection):
    @operation("POST /v1/surveys")
    def mark_restored(self, *, by: str | None = None) -> list[Survey]:
        """Report that the database came from a backup. Call this before any worker starts.

        Work is suspended until the workers have listed every platform's jobs.

        Returns a `Survey` for each platform. Raises only the errors that every method can raise.
        """
        return services.restoring.begin(self._context, self._actor(by))

    @operation("GET /v1/surveys", Action.MONITOR)
    def recovery(self) -> list[Survey]:
        """Return each platform's `Survey` while work is suspended, and an empty list otherwise.

        Raises only the errors that every method can raise.
        """
        return services.restoring.progress(self._context)

    @operation("POST /v1/surveys/{platform}/skip")
    def skip_survey(self, platform: str, *, by: str | None = None) -> list[Survey]:
        """Stop waiting for one platform after a restore, and return every `Survey`.

        A job that ran on that platform since the backup may run again.

        Raises `Refused` if no recovery is under way, and `NotFound` if the platform has no survey.
        """
        return services.restoring.skip(
            self._context, arguments.label("platform", platform), self._actor(by)
        )
