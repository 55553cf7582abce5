"""The installation as a whole."""

from pcm import arguments
from pcm.client.connection import Connection
from pcm.domain.monitoring.snapshot import Snapshot
from pcm.services.monitoring import snapshots


class Monitoring(Connection):
    def snapshot(self, *, failures: int = 10) -> Snapshot:
        """Platforms, the queue, quotas, spend, and up to so many of the last day's failed jobs."""
        return snapshots.snapshot(self._context, failures=arguments.count("failures", failures))

    def metrics(self) -> str:
        """In Prometheus's text format."""
        # Imported here so that producers do not pay for Prometheus's library.
        from pcm.services.monitoring import metrics

        return metrics.scrape(self._context)
