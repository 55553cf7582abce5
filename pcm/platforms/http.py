"""The HTTP client of every adapter.

| What happened                                        | A create       | Any other request |
|------------------------------------------------------|----------------|-------------------|
| No connection: refused, name, time-out, TLS          | Unreachable    | Unreachable       |
| Then a time-out, a reset, 3xx, 5xx, a cut reply      | OutcomeUnknown | Unreachable       |
| 429                                                  | Throttled      | Throttled         |
| 413                                                  | Rejected       |                   |

Any other reply is returned for the adapter to read. A create counts as sent unless it is proved
unsent, so a failure that fits no row is `OutcomeUnknown` too.
"""

import http.client
import ipaddress
import logging
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import urllib3
from requests.utils import get_environ_proxies, select_proxy

from pcm.platforms.contract import Site
from pcm.platforms.errors import OutcomeUnknown, PlatformError, Rejected, Throttled, Unreachable
from pcm.platforms.http_replies import BadReply, is_failure, parse_date, read_body, read_retry_after
from pcm.platforms.http_requests import encode_request, merged_headers
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.messages import Prepared, Reply, Request, Signer
from pcm.platforms.receivers import WebhookSettings
from pcm.platforms.redaction import Redactor
from pcm.platforms.streams import Download, Upload
from pcm.platforms.tls import Tls, usual_authorities
from pcm.platforms.urllib3_hooks import Connections, Exchange, Incoming, causes

_NETWORK_ERRORS = (OSError, ValueError, http.client.HTTPException, urllib3.exceptions.HTTPError)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _NoReply:
    """Why a request got no usable reply."""

    reason: str
    proved_unsent: bool = False


class HttpClient:
    """A client for one site, which many threads may share.

    It drives a connection pool of requests without a `Session`. So it keeps no cookies, follows no
    redirects and reads no `.netrc`, and it reads the proxy and certificate variables only once,
    when it is built.
    """

    def __init__(
        self,
        settings: HttpSettings | WebhookSettings,
        site: Site,
        *,
        url: str | None = None,
        sign: Signer | None = None,
        redactor: Redactor | None = None,
        tls: Tls | None = None,
        proxy: str | None = None,
    ) -> None:
        """Build the client, without connecting.

        `url` replaces `settings.url`, for a platform's second host such as its login server.
        `sign` returns headers to add to each request. Clients that share a `redactor` hide one
        another's secrets. `tls` replaces `settings.ca_file`, and `proxy` the proxy variables.
        """
        self.redactor = redactor or Redactor()
        self._url = url or settings.url
        self._site = site
        self._sign = sign
        self._timeout = settings.request_timeout.total_seconds()
        self._proxy = proxy or _proxy_for(self._url)
        self._ca_setting = tls.configured_by if tls else "ca_file"
        self._connections = Connections(
            str(settings.ca_file or usual_authorities()), tls, self._proxy
        )

    def send(self, request: Request) -> Reply:
        """Send the request and return its whole reply, within `request_timeout`.

        The reply's status is 2xx, 4xx or one of `request.expected`. A create is never sent twice.
        A GET is repeated once if the server had dropped the idle connection that it used.

        Raises:
            Unreachable: A request that is not a create got no usable reply, or a create is proved
                not to have been sent. `Site.before_request` may raise this too.
            OutcomeUnknown: A create got no usable reply, and may have been sent.
            Throttled: The status is 429, or 503 with `Retry-After` for anything but a create.
            Rejected: A create is too large (413), or contains text that cannot be encoded.
        """
        for secret in request.secrets:
            self.redactor.conceal(secret)
        prepared = self._prepare(request)
        # For a create, this call is where the worker checks for the last time that it still owns
        # the attempt's lease (see `PlatformHandle.create`). It raises if the worker does not.
        # Nothing slow may come between it and the send: the deadline starts here.
        self._site.before_request(request.creating)
        # A create avoids idle connections. If the server had just closed one, the create would
        # fail with an unknown outcome, and the job would wait for a look-up by name.
        exchange = Exchange(
            time.monotonic() + self._timeout, avoid_idle=request.creating, allow_just_answered=True
        )
        outcome = self._send_once(request, prepared, exchange)
        if isinstance(outcome, _NoReply) and _may_repeat(request, exchange):
            self._site.before_request(False)
            exchange = Exchange(exchange.deadline, avoid_idle=True)
            outcome = self._send_once(request, prepared, exchange)
        if isinstance(outcome, _NoReply):
            may_have_created = request.creating and not outcome.proved_unsent
            error = OutcomeUnknown if may_have_created else Unreachable
            raise error(self._describe(request, outcome.reason))
        if log.isEnabledFor(logging.DEBUG):
            log.debug("%s: %s", self._site.name, self._describe(request, f"HTTP {outcome.status}"))
        if platform_time := parse_date(outcome.headers.get("Date", "")):
            self._site.report_clock(platform_time)
        if is_failure(request, outcome.status):
            raise self._error_for(outcome)
        if request.creating and outcome.status == 413:
            raise Rejected("the job is too large for the site (HTTP 413)")
        return outcome

    @contextmanager
    def stream(self, request: Request, upload: Upload | None = None) -> Iterator[Download]:
        """Send a request whose body or reply may be of any size. It must not be a create.

        `request_timeout` limits each pause, and not the whole transfer. A reply of any status is
        given to the block. This, and each read of the reply, raises `PlatformError` if the transfer
        breaks off: one file's failure does not show that the platform is down.
        """
        for secret in request.secrets:
            self.redactor.conceal(secret)
        prepared = self._prepare(request)
        length = {"Content-Length": str(upload.size)} if upload else {}
        headers = merged_headers(prepared.headers, {"Accept-Encoding": "identity", **length})
        self._site.before_request(False)
        # A GET is not repeated here, so it uses no connection that the server may have dropped.
        exchange = Exchange(
            time.monotonic() + self._timeout,
            avoid_idle=True,
            allow_just_answered=True,
            idle_limit=self._timeout,
        )

        # As in `_send_once`, this is raised outside `except`, so that it has no URL in its context.
        def failure(error: BaseException) -> PlatformError:
            return PlatformError(self._describe(request, self._explain(error, exchange).reason))

        def chunks(response: Incoming) -> Iterator[bytes]:
            body = response.chunks()
            try:
                while (chunk := context.run(next, body, None)) is not None:
                    yield chunk
                return
            except _NETWORK_ERRORS as error:
                broken = failure(error)
            raise broken

        # The hooks keep the exchange in a context variable. The block may make other requests, or
        # be left from another thread, so the exchange has a context of its own.
        context, stack = copy_context(), ExitStack()
        trip = self._connections.round_trip(
            replace(prepared, headers=headers), exchange, upload.chunks if upload else ()
        )
        try:
            response = context.run(lambda: stack.enter_context(trip))
        except _NETWORK_ERRORS as error:
            broken = failure(error)
        else:
            try:
                yield Download(response.status, response.headers, chunks(response))
                return
            finally:
                context.run(stack.close)
        raise broken

    def open_socket(self, request: Request) -> tuple[socket.socket, Prepared]:
        """Connect with the site's TLS and proxy settings, for a request that opens a WebSocket.

        The caller sends the request, and closes the socket. This raises `Unreachable`.
        """
        for secret in request.secrets:
            self.redactor.conceal(secret)
        prepared = self._prepare(request)
        self._site.before_request(False)
        exchange = Exchange(time.monotonic() + self._timeout, avoid_idle=True)
        try:
            return self._connections.open_socket(prepared.url, exchange), prepared
        except _NETWORK_ERRORS as error:
            reason = self._explain(error, exchange).reason
        raise Unreachable(self._describe(request, reason))

    def close(self) -> None:
        """Close the idle connections."""
        self._connections.close()

    def _prepare(self, request: Request) -> Prepared:
        if self._proxy and self._proxy.lower().startswith("socks"):
            raise Unreachable("the proxy is a SOCKS proxy, and only HTTP proxies are supported")
        try:
            prepared = encode_request(self._url, request)
        except ValueError:
            prepared = None
        if prepared is None:
            error = Rejected if request.creating else Unreachable
            raise error(self._describe(request, "the request contains text that cannot be sent"))
        if self._sign:
            return replace(prepared, headers=merged_headers(prepared.headers, self._sign(prepared)))
        return prepared

    def _send_once(
        self, request: Request, prepared: Prepared, exchange: Exchange
    ) -> Reply | _NoReply:
        """Return the reply, or why there is none.

        The libraries' errors contain the URL, which may contain a token. Returning a value keeps
        them out of the context of the error that the caller raises.
        """
        try:
            with self._connections.round_trip(prepared, exchange) as response:
                return Reply(
                    request, response.status, response.headers, read_body(request, response)
                )
        except BadReply as error:
            return _NoReply(str(error))
        except _NETWORK_ERRORS as error:
            return self._explain(error, exchange)

    def _explain(self, error: BaseException, exchange: Exchange) -> _NoReply:
        timed_out = time.monotonic() >= exchange.deadline
        if not exchange.began_sending:
            if timed_out:
                return _NoReply(f"no connection in {self._timeout:g}s", proved_unsent=True)
            cause = _connect_failure(error, self._ca_setting)
            reason = f"cannot connect to {urlsplit(self._url).netloc}: {cause}"
            return _NoReply(reason, proved_unsent=True)
        if timed_out:
            return _NoReply(f"no reply in {self._timeout:g}s")
        if exchange.began_receiving:
            return _NoReply("the reply broke off")
        return _NoReply("the connection was dropped")

    def _error_for(self, reply: Reply) -> PlatformError:
        why = f"HTTP {reply.status}"
        pause = read_retry_after(reply)
        if reply.status == 429 or (reply.status == 503 and pause and not reply.request.creating):
            return Throttled(self._describe(reply.request, why), pause)
        return reply.garbled(why if reply.status >= 500 else f"{why}, a redirect; check the url")

    def _describe(self, request: Request, what: str) -> str:
        return self.redactor.clean(f"{request.method} {request.path[:120]}: {what}")


def _may_repeat(request: Request, failed: Exchange) -> bool:
    """Return whether this was a read on an idle connection that the server had dropped."""
    dropped = failed.began_sending and not (failed.opened_connection or failed.began_receiving)
    is_read = request.method == "GET" and not request.creating
    return is_read and dropped and time.monotonic() < failed.deadline


def _connect_failure(error: BaseException, ca_setting: str) -> str:
    """Return why no connection was made, in words that contain nothing of the request."""
    for cause in causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({cause.verify_message}); see {ca_setting}"
        if isinstance(cause, ssl.SSLError):
            return f"TLS failed ({cause.reason})"
        if isinstance(cause, OSError) and cause.errno and cause.strerror:
            return cause.strerror
    return type(error).__name__


def _proxy_for(url: str) -> str | None:
    """Return the proxy that the environment names for this URL. Loopback never uses one."""
    host = urlsplit(url).hostname or ""
    try:
        is_local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = host == "localhost"
    return None if is_local else select_proxy(url, get_environ_proxies(url))
