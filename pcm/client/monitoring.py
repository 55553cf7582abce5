"""The client's methods for monitoring the installation as a whole."""

from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.identity.policy import Action
from pcm.domain.monitoring.checks import Check
from pcm.domain.monitoring.health import ComponentHealth
from pcm.domain.monitoring.snapshot import Snapshot


class Monitoring(Connection):
    @operation("GET /v1/snapshot", Action.MONITOR)
    def snapshot(self, *, failures: int = 10) -> Snapshot:
        """Return a `Snapshot` of the platforms, the queue, quotas and this month's spending.

        It includes up to `failures` of the jobs that failed in the last day.

        Raises only the errors that every method can raise.
        """
        return services.snapshots.snapshot(
            self._context, failures=arguments.count("failures", failures)
        )

    @operation("GET /v1/metrics", Action.MONITOR)
    def metrics(self) -> str:
        """Return the installation's metrics in Prometheus's text format.

        Raises only the errors that every method can raise.
        """
        # The import is here so that a program that only submits jobs does not load Prometheus's
        # library.
        from pcm.services.monitoring import metrics

        return metrics.scrape(self._context)

    @operation("GET /v1/components", Action.READ_PLATFORMS)
    def health(self, names: Iterable[str] = ()) -> list[ComponentHealth]:
        """Return the `ComponentHealth` of beat and of each queue's workers, or of those named.

        Raises `NotFound` if a name is neither `beat` nor a queue's.
        """
        return services.health.of_components(self._context, arguments.labels("names", names))

    @operation("POST /v1/storage-checks")
    def check_storage(self) -> Check:
        """Try storage out, and return a `Check` that says whether every worker shares it.

        Through a server, this checks the storage of the server that answers.

        Raises only the errors that every method can raise.
        """
        return services.storage_diagnosis.check_for_caller(self._context)
