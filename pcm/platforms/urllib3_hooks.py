"""Every hook that PCM has into urllib3, the `HTTPAdapter` of requests, and `http.client`.

The hooks give the HTTP client three things for which the libraries have no public interface:

- One deadline for a whole request. The libraries' time-outs apply to each read, so a reply that
  trickles in never reaches them, and they do not apply to a name look-up at all.
- Proof that a request was not sent. The libraries raise the same error for a TLS failure, for
  example, whether it came before the request or after it.
- A choice between a new connection and an idle one, for each request.

If a library stops calling a hook, PCM may lose a proof but cannot gain a false one: see
`Exchange.proves_unsent`. `tests/platforms/test_urllib3_hooks.py` has a test for each hook, and
`pyproject.toml` allows only the versions that have passed those tests.
"""

import http.client
import io
import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPConnection, HTTPSConnection

from pcm.platforms.tls import Tls

MAX_THREADS = 32
# Servers keep an idle connection open for several seconds, so one this recent is still open.
JUST_ANSWERED_SECONDS = 0.5

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Exchange:
    """One request and its reply: what the client asks of the hooks, and what they observed."""

    deadline: float
    """When the whole exchange must be over, by `time.monotonic`."""
    avoid_idle: bool
    """Do not use an idle connection, which the server may be closing at this moment."""
    allow_just_answered: bool = False
    """Despite `avoid_idle`, use one that has just answered. In a burst, that saves a handshake."""

    opened_connection: bool = False
    began_sending: bool = False
    """A hook saw the request start to leave. False proves nothing: the hook may not have run."""
    began_receiving: bool = False
    setup_error: BaseException | None = None
    """The error of a step that comes before any of the request is written."""

    def proves_unsent(self, error: BaseException) -> bool:
        """Return True only if none of the request can have left before this error ended it.

        The proof is that the error comes from a step that sends nothing, such as connecting.
        A hook that did not run records no such error, so the request then counts as sent.
        """
        return not self.began_sending and any(each is self.setup_error for each in causes(error))

    def seconds_left(self) -> float:
        """Return the time until the deadline, or raise `TimeoutError` if it has passed."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Show this exchange to the hooks, since the libraries pass them no argument of ours."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Exchange] = ContextVar("exchange")


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield the error, and then every error that led to it."""
    if error is not None:
        yield error
        yield from causes(error.__cause__)
        if error.__context__ is not error.__cause__:
            yield from causes(error.__context__)


def before_sending(step: Callable[P, T], /, *args: P.args, **options: P.kwargs) -> T:
    """Run a step that writes none of the request, and record its error as proof of that."""
    exchange = _current.get()
    exchange.setup_error = None
    try:
        return step(*args, **options)
    except Exception as error:
        exchange.setup_error = error
        raise


class Connections(HTTPAdapter):
    """The connections to one site. Call `send` and read its reply inside `Exchange.as_current`.

    requests lets a subclass override these methods. The pool classes are installed through
    `PoolManager.pool_classes_by_scheme`, an undocumented attribute, because neither library has
    an argument for a pool class or a connection class.
    """

    def __init__(self, tls: Tls | None = None) -> None:
        super().__init__(pool_maxsize=MAX_THREADS, max_retries=0)
        self._tls = tls
        self.poolmanager.pool_classes_by_scheme = _POOLS
        self._proxy_lock = threading.Lock()
        self._pool: Any = None

    def proxy_manager_for(self, proxy: str, **options: Any) -> PoolManager:
        """Install the pool classes for a proxy too. This relies on requests' manager per proxy."""
        with self._proxy_lock:
            manager: PoolManager = super().proxy_manager_for(proxy, **options)
            manager.pool_classes_by_scheme = _POOLS
        return manager

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        """Find the site's pool once, where requests would parse the URL again for each request.

        This relies on `send` calling it before sending. It fails for a malformed proxy address.
        """
        find_pool = super().get_connection_with_tls_context
        pool = self._pool or before_sending(find_pool, *args, **options)
        self._pool = pool
        return pool

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        """Give the pool the site's own TLS settings, if it has any, in place of `verify`."""
        host, pool_options = super().build_connection_pool_key_attributes(*args, **options)
        if tls := self._tls:
            return host, {"ssl_context": tls.context, "server_hostname": tls.server_name}
        return host, pool_options

    def cert_verify(self, *args: Any, **options: Any) -> None:
        """Record a missing `ca_file` as proof, since requests raises a bare `OSError` for it.

        This relies on `send` calling it before sending. A site's own TLS settings verify the server
        themselves, and requests would add its default authorities to those that they trust.
        """
        if not self._tls:
            before_sending(super().cert_verify, *args, **options)

    def build_response(self, req: PreparedRequest, resp: Any) -> Response:
        """Skip the parsing of cookies and the encoding, which PCM never reads.

        This relies on `Response.iter_content` and `Response.close` needing only `raw`.
        """
        response = Response()
        response.status_code, response.headers, response.raw = resp.status, resp.headers, resp
        return response

    def close(self) -> None:
        """Close the sockets now, through `PoolManager.pools`.

        The public `PoolManager.clear` would leave them to the garbage collector.
        """
        self._pool = None
        for manager in (self.poolmanager, *self.proxy_manager.values()):
            for key in manager.pools.keys():  # noqa: SIM118 (this mapping refuses iteration)
                if pool := manager.pools.pop(key, None):
                    pool.close()


class _DeadlineReader(io.RawIOBase):
    """Reads a socket, and gives each read only the time that the exchange has left."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._file = sock.makefile("rb", buffering=0)
        self._exchange = _current.get()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(self._exchange.seconds_left())
        count = self._file.readinto(buffer)
        self._exchange.began_receiving |= bool(count)
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


class _DeadlineResponse(http.client.HTTPResponse):
    """Applies the deadline to the status line, the headers and the body.

    This relies on `http.client` building each reply from the connection's `response_class`, and
    reading all of it through `fp`. No public method runs between the reads of the headers.
    """

    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp.close()
        self.fp = io.BufferedReader(_DeadlineReader(sock))


class _Connection(HTTPConnection):
    """Reports each step to the current exchange, since urllib3 has no events for them."""

    response_class = _DeadlineResponse
    answered_at = -math.inf

    def connect(self) -> None:
        """Record a failure to connect as proof that the request was not sent.

        This relies on `connect` doing the name look-up, the TCP connection, a proxy's tunnel and
        the TLS handshake, and writing none of the request.
        """
        before_sending(super().connect)

    def _new_conn(self) -> socket.socket:
        """Open the socket in another thread, because a name look-up obeys no time-out.

        This relies on `connect` getting its socket from this private method. urllib3 has no
        argument for a resolver or for a socket that is already open.
        """
        exchange = _current.get()
        exchange.opened_connection = True
        open_socket = super()._new_conn
        opening: Future[socket.socket] = Future()

        def run() -> None:
            try:
                opening.set_result(open_socket())
            except Exception as error:
                opening.set_exception(error)

        threading.Thread(target=run, name="pcm-connect", daemon=True).start()
        try:
            sock = opening.result(exchange.seconds_left())
            sock.settimeout(exchange.seconds_left())
        except BaseException:
            opening.add_done_callback(_close_late_socket)
            raise
        return sock

    def request(self, *args: Any, **options: Any) -> None:
        """Record that sending begins, and allow it only the time that is left.

        This relies on the pool writing every request through this method, which applies
        `timeout` to the socket. A plain HTTP connection would otherwise open during the write.
        """
        exchange = _current.get()
        if self.sock is None:
            self.connect()
        self.timeout = before_sending(exchange.seconds_left)
        exchange.began_sending = True
        super().request(*args, **options)

    def getresponse(self) -> Any:
        """Record when the server last answered, which urllib3 does not keep, for `_get_conn`."""
        response = super().getresponse()
        self.answered_at = time.monotonic()
        return response


def _close_late_socket(opening: Future[socket.socket]) -> None:
    if opening.exception() is None:
        opening.result().close()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    """This relies on a pool building its connections from the class attribute `ConnectionCls`."""

    ConnectionCls = _Connection

    def _get_conn(self, timeout: float | None = None) -> Any:
        """Close an idle connection if the exchange must avoid one. It reopens when it is used.

        This relies on `urlopen` taking each connection from this private method. urllib3 has no
        way to ask for a new connection for one request.
        """
        connection: Any = before_sending(super()._get_conn, timeout)
        exchange = _current.get()
        # The attribute is missing if urllib3 has ignored `ConnectionCls`.
        idle_seconds = time.monotonic() - getattr(connection, "answered_at", -math.inf)
        exempt = exchange.allow_just_answered and idle_seconds < JUST_ANSWERED_SECONDS
        if exchange.avoid_idle and not exempt:
            connection.close()
        return connection


class _SecurePool(_Pool, HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


_POOLS = {"http": _Pool, "https": _SecurePool}


def _is_outside_an_exchange(record: logging.LogRecord) -> bool:
    return _current.get(None) is None


# urllib3 logs whole URLs and unparsed headers, which may contain tokens, so its lines about PCM's
# requests are dropped. Raising its log level would silence a host program's requests too. This
# relies on the names of its modules, because a logger's filter does not apply to its children.
for _module in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_module}").addFilter(_is_outside_an_exchange)
