"""Serves the metrics over HTTP, for `pcm metrics --serve`.

prometheus_client's `MetricsHandler` writes the replies. Its `start_http_server` is not used,
because that server runs a scrape for every path instead of answering 404, keeps a thread for ever
for a client that sends nothing, and prints a traceback when a request fails.
"""

import socket
import sys
import threading
from collections.abc import Callable
from http import HTTPStatus
from socketserver import ThreadingTCPServer

from prometheus_client import Metric, MetricsHandler

from pcm.config import Config
from pcm.domain.errors import InvalidInput, PcmError
from pcm.services.monitoring import metrics
from pcm.services.shared.context import Context


class DatabaseCollector:
    """Reads the metrics from the database for each scrape.

    While the database cannot be read it still reports `pcm_database_up 0`, so that an alert can
    tell whether the database or the exporter is down.
    """

    def __init__(self, config: Config, note: Callable[[str], None]) -> None:
        self._config, self._note = config, note
        self._context: Context | None = None
        self._lock = threading.Lock()
        self._failing = False

    def collect(self) -> list[Metric]:
        # Scrapes run one at a time, so that any number of scrapers use one database connection.
        with self._lock:
            try:
                self._context = self._context or Context.open(self._config, None)
                families = metrics.collect(self._context)
            except PcmError as error:
                if not self._failing:
                    self._note(f"{error}; still serving")
                self._failing = True
                return metrics.without_database()
            if self._failing:
                self._note("the database is back")
            self._failing = False
            return families

    def close(self) -> None:
        if self._context:
            self._context.close()


class Exporter(ThreadingTCPServer):
    """The HTTP server. It listens as soon as it is made, and `url` says where."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(
        self, host: str, port: int, collector: DatabaseCollector, note: Callable[[str], None]
    ) -> None:
        self._note = note
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        url_host = f"[{host}]" if ":" in host else host
        try:
            super().__init__((host, port), _Handler.factory(collector))
        except OSError as error:
            cause = error.strerror
            raise InvalidInput(f"--serve: cannot listen on {url_host}:{port}: {cause}") from None
        self.url = f"http://{url_host}:{self.server_address[1]}/metrics"

    def handle_error(self, *_: object) -> None:
        """Report a failed request in one line. An OSError only means that the client left."""
        if not isinstance(error := sys.exception(), OSError):
            self._note(f"a scrape failed with {type(error).__name__}: {error}")


class _Handler(MetricsHandler):
    timeout = 10

    def do_GET(self) -> None:
        # The query is dropped, because the library's `name[]` filter fails on a plain collector.
        self.path = self.path.partition("?")[0]
        if self.path == "/metrics":
            super().do_GET()
        else:
            self.send_error(HTTPStatus.NOT_FOUND, explain="The metrics are at /metrics")
