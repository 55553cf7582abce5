"""The HTTP client of every adapter.

| What happened                                        | A create       | Any other request |
|------------------------------------------------------|----------------|-------------------|
| No connection: refused, name, time-out, TLS          | Unreachable    | Unreachable       |
| Then a time-out, a reset, 3xx, 5xx, a cut reply      | OutcomeUnknown | Unreachable       |
| 429                                                  | Throttled      | Throttled         |
| 413                                                  | Rejected       |                   |

Any other reply is the adapter's to read.
"""

import http.client
import ipaddress
import json
import logging
import os
import re
import ssl
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote, urlencode, urlsplit

import requests
import urllib3
from requests.utils import get_environ_proxies, select_proxy

from pcm.platforms.connections import Connections, Exchange
from pcm.platforms.contract import Site
from pcm.platforms.errors import OutcomeUnknown, PlatformError, Rejected, Throttled, Unreachable
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.messages import Part, Prepared, Reply, Request, Signer
from pcm.platforms.receivers import WebhookSettings
from pcm.platforms.redaction import Redactor

MAX_RETRY_AFTER_SECONDS = 3600
_CHUNK_BYTES = 64 * 1024
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
_FAILURES = (OSError, ValueError, http.client.HTTPException, urllib3.exceptions.HTTPError)

log = logging.getLogger(__name__)


class HttpClient:
    """One site, for many threads.

    It drives requests' connection pool without a `Session`. So it keeps no cookies, follows no
    redirects and reads no `.netrc`, and it looks at the environment once, here.
    """

    def __init__(
        self,
        settings: HttpSettings | WebhookSettings,
        site: Site,
        *,
        url: str | None = None,
        sign: Signer | None = None,
        redactor: Redactor | None = None,
    ) -> None:
        """`url` is for a platform's second host, such as the one that it logs in at."""
        self.redactor = redactor or Redactor()
        self._url = url or settings.url
        self._site = site
        self._sign = sign
        self._timeout = settings.request_timeout.total_seconds()
        self._proxy = _proxy_for(self._url)
        authorities = (settings.ca_file, *map(os.environ.get, _CA_VARIABLES))
        self._authorities = next((str(each) for each in authorities if each), None)
        self._connections = Connections()

    def send(self, request: Request) -> Reply:
        """Send the request and read its whole reply, within `request_timeout`."""
        for secret in request.secrets:
            self.redactor.conceal(secret)
        prepared = self._prepare(request)
        self._site.before_request(request.creating)
        # A create takes no idle connection: on a stale one, its failure would prove nothing.
        exchange = Exchange(
            time.monotonic() + self._timeout, fresh=request.creating, may_follow=True
        )
        outcome = self._exchange(request, prepared, exchange)
        if isinstance(outcome, str) and _may_repeat(request, exchange):
            self._site.before_request(False)
            exchange = Exchange(exchange.deadline, fresh=True)
            outcome = self._exchange(request, prepared, exchange)
        if isinstance(outcome, str):
            error = OutcomeUnknown if request.creating and exchange.sent else Unreachable
            raise error(self._describe(request, outcome))
        if log.isEnabledFor(logging.DEBUG):
            log.debug("%s: %s", self._site.name, self._describe(request, f"HTTP {outcome.status}"))
        if _is_failure(request, outcome.status):
            raise self._failure(outcome)
        if request.creating and outcome.status == 413:
            raise Rejected("the job is too large for the site (HTTP 413)")
        return outcome

    def close(self) -> None:
        self._connections.close()

    def _prepare(self, request: Request) -> requests.PreparedRequest:
        if self._proxy and self._proxy.lower().startswith("socks"):
            raise Unreachable("the proxy is a SOCKS proxy, and only HTTP proxies are supported")
        try:
            prepared = _prepared(self._url, request)
        except ValueError:
            prepared = None
        if prepared is None:
            error = Rejected if request.creating else Unreachable
            raise error(self._describe(request, "the request holds text that cannot be sent"))
        if self._sign:
            body = prepared.body if isinstance(prepared.body, bytes) else b""
            headers = {name: str(value) for name, value in prepared.headers.items()}
            added = self._sign(Prepared(request.method, str(prepared.url), headers, body))
            prepared.headers.update(added)
        return prepared

    def _exchange(
        self, request: Request, prepared: requests.PreparedRequest, exchange: Exchange
    ) -> Reply | str:
        """The reply, or why there is none. The libraries' errors hold the URL, so none leaves."""
        try:
            with (
                exchange.underway(),
                self._connections.send(
                    prepared,
                    stream=True,
                    timeout=exchange.seconds_left(),
                    verify=self._authorities or True,
                    proxies={"all": self._proxy} if self._proxy else None,
                ) as response,
            ):
                body = _body(request, response)
                return Reply(request, response.status_code, response.headers, body)
        except _BadReply as error:
            return str(error)
        except _FAILURES as error:
            if time.monotonic() >= exchange.deadline:
                return f"no {'reply' if exchange.sent else 'connection'} in {self._timeout:g}s"
            if exchange.sent:
                return "the reply broke off" if exchange.answered else "the connection was dropped"
            return f"cannot connect to {urlsplit(self._url).netloc}: {_reason(error)}"

    def _failure(self, reply: Reply) -> PlatformError:
        why = f"HTTP {reply.status}"
        pause = _retry_after(reply)
        if reply.status == 429 or (reply.status == 503 and pause and not reply.request.creating):
            return Throttled(self._describe(reply.request, why), pause)
        return reply.garbled(why if reply.status >= 500 else f"{why}, a redirect; check the url")

    def _describe(self, request: Request, what: str) -> str:
        return self.redactor.clean(f"{request.method} {request.path[:120]}: {what}")


class _BadReply(Exception):
    pass


def _prepared(url: str, request: Request) -> requests.PreparedRequest:
    headers = {"User-Agent": "pcm", "Accept": "*/*", "Accept-Encoding": "gzip"}
    body = None
    if request.json is not None:
        body = json.dumps(request.json, ensure_ascii=False, separators=(",", ":")).encode()
        headers["Content-Type"] = "application/json"
    if part := request.part:
        headers["Range"] = f"bytes={part.offset}-{part.offset + part.size - 1}"
        headers["Accept-Encoding"] = "identity"
    if not all(value.isascii() for value in request.headers.values()):
        raise ValueError("a header is not ASCII")
    # Step by step, since cookies, hooks and authentication would cost as much again.
    prepared = requests.PreparedRequest()
    prepared.prepare_method(request.method)
    prepared.prepare_url(url + request.path, urlencode(request.query, quote_via=quote))
    prepared.prepare_headers({**headers, **request.headers})
    prepared.body = body
    prepared.prepare_content_length(body)
    prepared.headers.setdefault("Host", urlsplit(str(prepared.url)).netloc)
    return prepared


def _is_failure(request: Request, status: int) -> bool:
    return (status == 429 or status // 100 not in (2, 4)) and status not in request.expected


def _may_repeat(request: Request, failed: Exchange) -> bool:
    """Whether this was a read on an idle connection that the server had dropped."""
    dropped = failed.reused and failed.sent and not failed.answered
    is_read = request.method == "GET" and not request.creating
    return is_read and dropped and time.monotonic() < failed.deadline


def _body(request: Request, response: requests.Response) -> bytes:
    if _is_failure(request, response.status_code):
        return b""
    if request.part and response.status_code in (200, 206):
        return _part(request.part, response)
    body = bytearray()
    for chunk in response.iter_content(_CHUNK_BYTES):
        body += chunk
        if len(body) > request.max_bytes:
            raise _BadReply(f"the reply is larger than {request.max_bytes:,} bytes")
    return bytes(body)


def _part(part: Part, response: requests.Response) -> bytes:
    skip = part.offset
    if response.status_code == 206:
        start = re.match(r"bytes ([0-9]{1,19})-", response.headers.get("Content-Range", ""))
        if not start or int(start[1]) > part.offset:
            raise _BadReply("the reply is not the range that was asked for")
        skip -= int(start[1])
    body = bytearray()
    for chunk in response.iter_content(_CHUNK_BYTES):
        body += chunk[skip:]
        skip = max(0, skip - len(chunk))
        if len(body) > part.size:
            break
    return bytes(body[: part.size])


def _retry_after(reply: Reply) -> float | None:
    value = reply.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        seconds = float(value)
    elif until := _date(value):
        # Both dates are by the server's clock, which may be minutes off ours.
        now = _date(reply.headers.get("Date", "")) or datetime.now(UTC)
        seconds = (until - now).total_seconds()
    else:
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _reason(error: BaseException) -> str:
    """Why no connection was made, in the system's words, which hold nothing of the request."""
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({cause.verify_message}); see ca_file"
        if isinstance(cause, ssl.SSLError):
            return f"TLS failed ({cause.reason})"
        if isinstance(cause, OSError) and cause.errno and cause.strerror:
            return cause.strerror
    # The one bare OSError that requests raises is for a missing file of certificates.
    return "ca_file does not exist" if type(error) is OSError else type(error).__name__


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _proxy_for(url: str) -> str | None:
    host = urlsplit(url).hostname or ""
    try:
        is_local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = host == "localhost"
    return None if is_local else select_proxy(url, get_environ_proxies(url))
