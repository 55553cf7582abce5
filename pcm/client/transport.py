"""Sends a request to the server, repeats it while that may help, and raises the server's errors.

Every request is safe to repeat. Either its operation can run twice without harm, or it carries an
`Idempotency-Key`, for which the server gives the stored reply.
"""

import json
import logging
import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Protocol

import requests
from urllib3.exceptions import ConnectTimeoutError

from pcm.client.logins import Server
from pcm.domain import errors
from pcm.domain.errors import DatabaseUnavailable, PcmError, RateLimited, ServerUnavailable
from pcm.domain.identity.policy import ON_BEHALF_HEADER
from pcm.domain.transfers.files import CHUNK_BYTES

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_REPLY_SECONDS = 120
_KEPT_CONNECTIONS = 32
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
# How long to go on trying a server that cannot be reached. It may be restarting.
_UNREACHABLE_SECONDS = 3.0
# How long to go on after a reply was lost, or under the rate limit. Giving up then would leave the
# caller unsure whether a change was made, or fail a script that is merely fast.
_PERSISTENT_SECONDS = 60.0


class Upload(Protocol):
    """A body that is sent as it is read."""

    def read(self, size: int = ..., /) -> bytes: ...

    def rewind(self) -> None: ...

    def __len__(self) -> int: ...


class Transport:
    def __init__(self, server: Server) -> None:
        self._url, self._token = server.url, server.token
        self._session = requests.Session()
        self._session.mount(server.url, requests.adapters.HTTPAdapter(1, _KEPT_CONNECTIONS))
        # As `auth`, the token cannot be replaced by an entry in the user's .netrc.
        self._session.auth = self._add_token
        if server.on_behalf_of:
            self._session.headers[ON_BEHALF_HEADER] = server.on_behalf_of.encode()

    def send(
        self,
        verb: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes | Upload | None,
        waits: float,
        *,
        is_change: bool,
    ) -> tuple[int, bytes]:
        """Return the status and body of a successful reply. The server may wait `waits` seconds."""
        reply = self._exchange(verb, target, headers, body, waits, is_change=is_change)
        return reply.status_code, reply.content

    def receive(self, target: str, offset: int) -> Generator[bytes, None, None]:
        """Yield a reply's body as it arrives, from `offset` on. Raise if it breaks off."""
        headers = {"Accept-Encoding": "identity"} | (
            {"Range": f"bytes={offset}-"} if offset else {}
        )
        with self._exchange("GET", target, headers, None, 0, is_change=False, stream=True) as reply:
            # A proxy may ignore the range, and send everything.
            unwanted = offset if reply.status_code == HTTPStatus.OK else 0
            try:
                for piece in reply.iter_content(CHUNK_BYTES):
                    if len(piece) > unwanted:
                        yield piece[unwanted:]
                    unwanted = max(unwanted - len(piece), 0)
            except requests.RequestException:
                raise ServerUnavailable(f"the connection to {self._url} was lost") from None

    def close(self) -> None:
        self._session.close()

    def _exchange(
        self,
        verb: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes | Upload | None,
        waits: float,
        *,
        is_change: bool,
        stream: bool = False,
    ) -> requests.Response:
        failing_since, patience, pause, was_lost = None, 0.0, _FIRST_PAUSE, False
        connect_seconds = _CONNECT_SECONDS
        while True:
            if not isinstance(body, bytes | None):
                body.rewind()
                # requests also applies this time-out to each write, and a busy server reads slowly.
                connect_seconds = _REPLY_SECONDS
            try:
                reply = self._session.request(
                    verb,
                    self._url + target,
                    headers=dict(headers),
                    data=body,
                    timeout=(connect_seconds, _REPLY_SECONDS + waits),
                    allow_redirects=False,
                    stream=stream,
                )
                if HTTPStatus.OK <= reply.status_code < HTTPStatus.MULTIPLE_CHOICES:
                    return reply
                error = self._error_in(reply)
                # A proxy answers for a server that has died, perhaps after it made the change.
                may_have_arrived = reply.status_code >= 500 and type(error) is ServerUnavailable
                is_passing = may_have_arrived
            except requests.RequestException as failure:
                error = ServerUnavailable(f"cannot reach the server {self._url}: {_cause(failure)}")
                is_passing = not isinstance(failure, requests.exceptions.SSLError)
                if not is_passing:
                    error.args = (f"{error}; to trust a private authority, set REQUESTS_CA_BUNDLE",)
                may_have_arrived = is_passing and not _never_connected(failure)
            except OSError as failure:
                # Before it connects, requests raises this for a missing file of certificates.
                raise ServerUnavailable(f"cannot reach the server {self._url}: {failure}") from None
            if may_have_arrived and is_change and not was_lost:
                was_lost = True
                log.info("%s; asking again for up to a minute", error)
            if isinstance(error, RateLimited) or (
                was_lost and isinstance(error, DatabaseUnavailable)
            ):
                patience = _PERSISTENT_SECONDS
            elif is_passing:
                patience = max(patience, _UNREACHABLE_SECONDS)
            else:
                raise error
            failing_since = failing_since or time.monotonic()
            if time.monotonic() + pause > failing_since + patience:
                raise (
                    error.prefixed("the change may or may not have been made")
                    if was_lost
                    else error
                )
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _add_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _error_in(self, reply: requests.Response) -> PcmError:
        with suppress(ValueError, KeyError, TypeError):
            return errors.from_json(json.loads(reply.content))
        answer = f"{self._url} answered {reply.status_code} {reply.reason}"
        if reply.is_redirect:
            return ServerUnavailable(f"{answer}; it sends callers to {reply.headers['Location']}")
        match reply.status_code:
            case HTTPStatus.TOO_MANY_REQUESTS:
                return RateLimited(answer)
            case HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                return errors.TooLarge(f"{answer}; a proxy there limits the size of a request")
            case (
                HTTPStatus.BAD_GATEWAY | HTTPStatus.SERVICE_UNAVAILABLE | HTTPStatus.GATEWAY_TIMEOUT
            ):
                return ServerUnavailable(f"{answer}: the server behind that proxy is down or slow")
        return ServerUnavailable(f"{answer}, which is not an answer of a PCM server")


def _never_connected(failure: requests.RequestException) -> bool:
    # urllib3's error for a refused connection or an unknown host derives from this one too.
    return isinstance(getattr(failure.args[0], "reason", None), ConnectTimeoutError)


def _cause(failure: BaseException) -> str:
    """Return the innermost error's own words, such as `Connection refused`."""
    while inner := failure.__cause__ or failure.__context__:
        failure = inner
    return getattr(failure, "strerror", None) or str(failure)
