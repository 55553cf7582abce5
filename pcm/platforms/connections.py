"""Pooled connections that keep a deadline, and know whether a request may have left.

The time-outs of requests are for each read, so a dripping reply never meets them, and its errors
do not say whether anything was sent. Only the connection itself can settle either.
"""

import http.client
import io
import logging
import math
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPConnection, HTTPSConnection

MAX_THREADS = 32
# Servers keep an idle connection for seconds at the least.
JUST_ANSWERED_SECONDS = 0.5


@dataclass
class Exchange:
    """One request and its reply, as the connection that carries them sees it."""

    deadline: float
    """By `time.monotonic`."""
    fresh: bool
    """Do not use an idle connection, which the server may be closing at this moment."""
    may_follow: bool = False
    """Even so, one that has only just answered will do: in a burst, that saves a handshake."""
    reused: bool = True
    sent: bool = False
    """Some of the request may have left."""
    answered: bool = False
    """Some of a reply has come."""

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    @contextmanager
    def underway(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Exchange] = ContextVar("exchange")


class Connections(HTTPAdapter):
    """To one site. Call `send`, and read its reply, while an `Exchange` is underway."""

    def __init__(self) -> None:
        super().__init__(pool_maxsize=MAX_THREADS, max_retries=0)
        self.poolmanager.pool_classes_by_scheme = _POOLS
        self._proxy_lock = threading.Lock()
        self._pool: Any = None

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool = self._pool or super().get_connection_with_tls_context(*args, **options)
        self._pool = pool
        return pool

    def build_response(self, req: PreparedRequest, resp: Any) -> Response:
        """Without the cookies and the encoding, which nothing reads."""
        response = Response()
        response.status_code, response.headers, response.raw = resp.status, resp.headers, resp
        return response

    def proxy_manager_for(self, proxy: str, **options: Any) -> PoolManager:
        with self._proxy_lock:
            manager: PoolManager = super().proxy_manager_for(proxy, **options)
            manager.pool_classes_by_scheme = _POOLS
        return manager

    def close(self) -> None:
        self._pool = None
        # urllib3 would leave the sockets to the garbage collector.
        for manager in (self.poolmanager, *self.proxy_manager.values()):
            for key in manager.pools.keys():  # noqa: SIM118 (this mapping refuses iteration)
                if pool := manager.pools.pop(key, None):
                    pool.close()


class _TimedReader(io.RawIOBase):
    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._file = sock.makefile("rb", buffering=0)
        self._exchange = _current.get()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(self._exchange.seconds_left())
        count = self._file.readinto(buffer)
        self._exchange.answered |= bool(count)
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp.close()
        self.fp = io.BufferedReader(_TimedReader(sock))


class _Connection(HTTPConnection):
    response_class = _TimedResponse
    answered_at = -math.inf

    def getresponse(self) -> Any:
        response = super().getresponse()
        self.answered_at = time.monotonic()
        return response

    def request(self, *args: Any, **options: Any) -> None:
        exchange = _current.get()
        if self.sock is None:
            self.connect()
        self.timeout = exchange.seconds_left()
        exchange.sent = True
        super().request(*args, **options)

    def _new_conn(self) -> socket.socket:
        """Connect in another thread, because a name look-up obeys no time-out."""
        exchange = _current.get()
        exchange.reused = False
        connect = super()._new_conn
        outcome: Future[socket.socket] = Future()

        def run() -> None:
            try:
                outcome.set_result(connect())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, name="pcm-connect", daemon=True).start()
        try:
            sock = outcome.result(exchange.seconds_left())
            sock.settimeout(exchange.seconds_left())
        except BaseException:
            outcome.add_done_callback(_discard)
            raise
        return sock


def _discard(outcome: Future[socket.socket]) -> None:
    if outcome.exception() is None:
        outcome.result().close()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection

    def _get_conn(self, timeout: float | None = None) -> Any:
        connection: Any = super()._get_conn(timeout)
        exchange = _current.get()
        warm = time.monotonic() - connection.answered_at < JUST_ANSWERED_SECONDS
        if exchange.fresh and not (exchange.may_follow and warm):
            connection.close()
        return connection


class _SecurePool(_Pool, HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


_POOLS = {"http": _Pool, "https": _SecurePool}


def _is_someone_elses(record: logging.LogRecord) -> bool:
    return _current.get(None) is None


# These log whole URLs and unparsed headers. A logger's filter does not apply to its children.
for _module in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_module}").addFilter(_is_someone_elses)
