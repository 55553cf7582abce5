"""The client's methods for recovering after the database was restored from a backup."""

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.jobs.recovery import Survey
from pcm.services.upkeep import restoring


class Recovery(Connection):
    def mark_restored(self, *, by: str | None = None) -> list[Survey]:
        """Report that the database came from a backup. Call this before any worker starts.

        Work is suspended until the workers have listed every platform's jobs.

        Returns a `Survey` for each platform. Raises only the errors that every method can raise.
        """
        return restoring.begin(self._context, actor(by))

    def recovery(self) -> list[Survey]:
        """Return each platform's `Survey` while work is suspended, and an empty list otherwise.

        Raises only the errors that every method can raise.
        """
        return restoring.progress(self._context)

    def skip_survey(self, platform: str, *, by: str | None = None) -> list[Survey]:
        """Stop waiting for one platform after a restore, and return every `Survey`.

        A job that ran on that platform since the backup may run again.

        Raises `Refused` if no recovery is under way, and `NotFound` if the platform has no survey.
        """
        return restoring.skip(self._context, arguments.label("platform", platform), actor(by))
