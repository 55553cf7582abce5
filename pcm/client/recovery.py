"""Recovering from a restore."""

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.jobs.recovery import Survey
from pcm.services.upkeep import restoring


class Recovery(Connection):
    def mark_restored(self, *, by: str | None = None) -> list[Survey]:
        """Say that the database came from a backup. Call it before any worker starts."""
        return restoring.begin(self._context, actor(by))

    def recovery(self) -> list[Survey]:
        """Each platform's survey while work is held, and none once it has resumed."""
        return restoring.progress(self._context)

    def skip_survey(self, platform: str, *, by: str | None = None) -> list[Survey]:
        """Stop waiting for a platform. A job that ran there since the backup may run again."""
        return restoring.skip(self._context, arguments.label("platform", platform), actor(by))
