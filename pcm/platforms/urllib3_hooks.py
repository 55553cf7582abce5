"""Every hook that PCM has into urllib3, the `HTTPAdapter` of requests, and `http.client`.

requests chooses a site's pool, urllib3 opens and keeps its connections, and `http.client` writes
each request and reads its reply. PCM takes those steps itself, and not through `HTTPAdapter.send`.
That halves the CPU time of a call, and gives three things that the libraries do not offer:

- One deadline for a whole request. The libraries' time-outs apply to each read, so a reply that
  trickles in never reaches them, and they do not apply to a name look-up at all.
- Proof that a request was not sent. The libraries raise the same error for a TLS failure, for
  example, whether it came before the request or after it.
- A choice between a new connection and an idle one, for each request.

The proof depends on no hook: see `Exchange.began_sending`. `tests/platforms/test_urllib3_hooks.py`
has a test for each hook, and `pyproject.toml` allows only the versions that have passed them.
"""

import errno
import http.client
import io
import logging
import math
import socket
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from requests import Request
from requests.adapters import HTTPAdapter
from requests.utils import urldefragauth
from urllib3 import (
    HTTPConnectionPool,
    HTTPHeaderDict,
    HTTPResponse,
    HTTPSConnectionPool,
    PoolManager,
)
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ProxyError

from pcm.platforms.messages import Prepared
from pcm.platforms.tls import Tls

MAX_THREADS = 32
# Servers keep an idle connection open for several seconds, so one this recent is still open.
JUST_ANSWERED_SECONDS = 0.5

_CHUNK_BYTES = 64 * 1024
# Writing fails with one of these if the server has closed the connection. macOS adds the last.
_CLOSED_BY_SERVER = (errno.EPIPE, errno.ECONNRESET, errno.EPROTOTYPE)


@dataclass
class Exchange:
    """One request and its reply: what the client asks of the hooks, and what they observed."""

    deadline: float
    """When the whole exchange must be over, by `time.monotonic`."""
    avoid_idle: bool
    """Do not use an idle connection, which the server may be closing at this moment."""
    allow_just_answered: bool = False
    """Despite `avoid_idle`, use one that has just answered. In a burst, that saves a handshake."""
    idle_limit: float | None = None
    """If set, each read or write has this many seconds, so a transfer lasts while bytes flow."""

    opened_connection: bool = False
    began_sending: bool = False
    """Set before any library is given the request, so False proves that none of it has left."""
    began_receiving: bool = False

    def seconds_left(self) -> float:
        """Return the time until the deadline, or raise `TimeoutError` if it has passed."""
        if self.idle_limit is not None:
            self.deadline = time.monotonic() + self.idle_limit
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left


# The hooks find the exchange here, since the libraries pass them no argument of ours.
_current: ContextVar[Exchange] = ContextVar("exchange")


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield the error, and then every error that led to it."""
    if error is not None:
        yield error
        yield from causes(error.__cause__)
        if error.__context__ is not error.__cause__:
            yield from causes(error.__context__)


class Incoming:
    """A reply whose status and headers have arrived."""

    def __init__(self, response: http.client.HTTPResponse) -> None:
        self._response = response
        self.status = response.status
        self.headers = HTTPHeaderDict(
            (name, " ".join(map(str.strip, text.splitlines())))
            for name, text in response.getheaders()
        )
        self.read_to_end = False

    def chunks(self) -> Iterator[bytes]:
        """Yield the body, decompressed. Raise if it ends early or is malformed."""
        response, headers = self._response, self.headers
        encoded = "Content-Encoding" in headers or "Transfer-Encoding" in headers
        if encoded or not headers.get("Content-Length", "").isdecimal():
            yield from HTTPResponse(
                response, headers, self.status, preload_content=False, original_response=response
            ).stream(_CHUNK_BYTES, decode_content=True)
        else:
            while chunk := response.read(_CHUNK_BYTES):
                yield chunk
            if response.length:
                raise http.client.IncompleteRead(b"", response.length)
        self.read_to_end = True


class Connections(HTTPAdapter):
    """The connections to one site.

    requests lets a subclass override and call the adapter's methods. The pool classes are installed
    through `PoolManager.pool_classes_by_scheme`, an undocumented attribute, because neither library
    has an argument for a pool class or a connection class.
    """

    def __init__(self, ca_bundle: str, tls: Tls | None, proxy: str | None) -> None:
        super().__init__(pool_maxsize=MAX_THREADS)
        self._ca_bundle, self._tls, self._proxy = ca_bundle, tls, proxy
        self.poolmanager.pool_classes_by_scheme = _POOLS
        self._proxy_lock = threading.Lock()
        self._pool: Any = None

    @contextmanager
    def round_trip(
        self, request: Prepared, exchange: Exchange, upload: Iterable[bytes] = ()
    ) -> Iterator[Incoming]:
        """Send the request once. Its connection is used again if the block reads the whole reply.

        The chunks of `upload` are sent after the request's own body.

        This relies on the pool's private `_get_conn` and `_put_conn`, and on urllib3's connection
        being one of `http.client`.
        """
        pool = self._pool or self._find_pool(request.url)
        token, connection, incoming = _current.set(exchange), None, None
        try:
            connection = pool._get_conn()
            self._make_ready(pool, connection, request.url, exchange)
            target, headers = request.url, request.headers
            if connection.proxy_is_forwarding:
                target, headers = urldefragauth(target), {**headers, **pool.proxy_headers}
            else:
                target = "/" + target.split("/", 3)[3]
            connection.sock.settimeout(exchange.seconds_left())
            exchange.began_sending = True
            _write(connection, request.method, target, headers, request.body, upload)
            with http.client.HTTPConnection.getresponse(connection) as response:
                connection.answered_at = time.monotonic()
                yield (incoming := Incoming(response))
        finally:
            if connection and not (incoming and incoming.read_to_end):
                connection.close()
            pool._put_conn(connection)
            _current.reset(token)

    def open_socket(self, url: str, exchange: Exchange) -> socket.socket:
        """Open a connection that belongs to the caller. This relies on the pool's `_new_conn`."""
        pool = self._pool or self._find_pool(url)
        token, connection = _current.set(exchange), pool._new_conn()
        try:
            self._make_ready(pool, connection, url, exchange)
            opened: socket.socket = connection.sock
            connection.sock = None
            return opened
        finally:
            connection.close()
            _current.reset(token)

    def proxy_manager_for(self, proxy: str, **options: Any) -> PoolManager:
        """Install the pool classes for a proxy too. This relies on requests' manager per proxy."""
        with self._proxy_lock:
            manager: PoolManager = super().proxy_manager_for(proxy, **options)
            manager.pool_classes_by_scheme = _POOLS
        return manager

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        """Give the pool the site's own TLS settings, if it has any, in place of `verify`."""
        host, pool_options = super().build_connection_pool_key_attributes(*args, **options)
        if tls := self._tls:
            return host, {"ssl_context": tls.context, "server_hostname": tls.server_name}
        return host, pool_options

    def close(self) -> None:
        """Close the sockets now, through `PoolManager.pools`.

        The public `PoolManager.clear` would leave them to the garbage collector.
        """
        self._pool = None
        for manager in (self.poolmanager, *self.proxy_manager.values()):
            for key in manager.pools.keys():  # noqa: SIM118 (this mapping refuses iteration)
                if pool := manager.pools.pop(key, None):
                    pool.close()

    def _find_pool(self, url: str) -> Any:
        """Find the site's pool, and remember it. This fails for a malformed proxy address."""
        proxies = {"all": self._proxy} if self._proxy else None
        request = Request("GET", url).prepare()
        pool = self.get_connection_with_tls_context(request, self._ca_bundle, proxies)
        self._require_authorities(pool, url)
        self._pool = pool
        return pool

    def _require_authorities(self, pool: Any, url: str) -> None:
        """Have the pool verify the server, unless the site's own TLS settings do that.

        requests would add its default authorities to those that such settings trust.
        """
        try:
            if not self._tls:
                self.cert_verify(pool, url, self._ca_bundle, None)  # type: ignore[no-untyped-call]
        except OSError:
            raise FileNotFoundError(errno.ENOENT, "ca_file does not exist") from None

    def _make_ready(self, pool: Any, connection: Any, url: str, exchange: Exchange) -> None:
        """Open the connection, unless it is open and the exchange may use it as it is.

        This relies on the pool's private `_prepare_proxy` to open a tunnel through a proxy.
        """
        idle_seconds = time.monotonic() - getattr(connection, "answered_at", -math.inf)
        exempt = exchange.allow_just_answered and idle_seconds < JUST_ANSWERED_SECONDS
        if exchange.avoid_idle and not exempt:
            connection.close()
        if connection.sock is not None:
            return
        exchange.opened_connection = True
        self._require_authorities(pool, url)
        connection.timeout = exchange.seconds_left()
        if self._proxy and url.startswith("https:"):
            try:
                pool._prepare_proxy(connection)
            except OSError as error:
                raise ProxyError("the tunnel could not be opened", error) from error
        else:
            connection.connect()


def _write(
    connection: Any,
    method: str,
    target: str,
    headers: Mapping[str, str],
    body: bytes,
    upload: Iterable[bytes],
) -> None:
    connection.putrequest(method, target, skip_host=True, skip_accept_encoding=True)
    for name, value in headers.items():
        http.client.HTTPConnection.putheader(connection, name, value)
    try:
        connection.endheaders(body or None)
        for chunk in upload:
            connection.sock.settimeout(_current.get().seconds_left())
            connection.send(chunk)
    except OSError as error:
        # A server may answer and close before it has read the whole body, as for a 413.
        if error.errno not in _CLOSED_BY_SERVER:
            raise


class _DeadlineReader(io.RawIOBase):
    """Reads a socket, and gives each read only the time that the exchange has left."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._file = sock.makefile("rb", buffering=0)
        self._exchange = _current.get()

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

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
    using the socket only for `makefile`. No public method runs between the reads of the headers.
    """

    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        reader: Any = _DeadlineReader(sock)
        super().__init__(reader, *args, **options)


class _Connection(HTTPConnection):
    """A connection that keeps to the deadline of the current exchange."""

    response_class = _DeadlineResponse

    def _new_conn(self) -> socket.socket:
        """Open the socket in another thread, because a name look-up obeys no time-out.

        This relies on `connect` getting its socket from this private method. urllib3 has no
        argument for a resolver or for a socket that is already open.
        """
        exchange = _current.get()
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


def _close_late_socket(opening: Future[socket.socket]) -> None:
    if opening.exception() is None:
        opening.result().close()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    """This relies on a pool building its connections from the class attribute `ConnectionCls`."""

    ConnectionCls = _Connection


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
