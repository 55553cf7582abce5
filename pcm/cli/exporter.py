"""The HTTP server behind `pcm metrics --serve`."""

import socket
import sys
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from pcm.client import Client
from pcm.domain.errors import InvalidInput, PcmError
from pcm.services.monitoring import metrics


class Exporter(ThreadingTCPServer):
    """It answers even without a database, so that an alert can tell which of the two is down."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, client: Client, note: Callable[[str], None]) -> None:
        self._client, self._note = client, note
        self._turn = threading.Lock()
        self._failing = False
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        shown = f"[{host}]" if ":" in host else host
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            why = error.strerror
            raise InvalidInput(f"--serve: cannot listen on {shown}:{port}: {why}") from None
        self.url = f"http://{shown}:{self.server_address[1]}/metrics"

    def scrape(self) -> str:
        """One at a time, so that any number of scrapers take one connection to the database."""
        with self._turn:
            try:
                text = self._client.metrics()
            except PcmError as error:
                if not self._failing:
                    self._note(f"{error}; still serving")
                self._failing = True
                return metrics.without_database()
            if self._failing:
                self._note("the database is back")
            self._failing = False
            return text

    def handle_error(self, *_: object) -> None:
        if not isinstance(error := sys.exception(), OSError):
            self._note(f"a scrape failed with {type(error).__name__}: {error}")


class _Handler(BaseHTTPRequestHandler):
    server: Exporter
    timeout = 10

    def do_GET(self) -> None:
        if self.path.partition("?")[0] != "/metrics":
            self.send_error(HTTPStatus.NOT_FOUND, explain="The metrics are at /metrics")
            return
        body = self.server.scrape().encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
