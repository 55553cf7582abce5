"""The client's methods for monitoring the installation as a whole."""

from pcm import arguments
from pcm.client.connection import Connection
from pcm.domain.monitoring.snapshot import Snapshot
from pcm.services.monitoring import snapshots


class Monitoring(Connection):
    def snapshot(self, *, failures: int = 10) -> Snapshot:
        """Return a `Snapshot` of the platforms, the queue, quotas and this month's spending.

        It includes up to `failures` of the jobs that failed in the last day.

        Raises only the errors that every method can raise.
        """
        return snapshots.snapshot(self._context, failures=arguments.count("failures", failures))

    def metrics(self) -> str:
        """Return the installation's metrics in Prometheus's text format.

        Raises only the errors that every method can raise.
        """
        # The import is here so that a program that only submits jobs does not load Prometheus's
        # library.
        from pcm.services.monitoring import metrics

        return metrics.scrape(self._context)
