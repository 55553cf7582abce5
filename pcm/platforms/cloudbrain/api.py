"""Logs in to CloudBrain, unwraps its envelopes, and calls the log server beside it."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from pcm.platforms.cloudbrain.notebooks import without_tokens
from pcm.platforms.cloudbrain.settings import CloudBrainSettings
from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials, CodedError, PlatformError, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.lenient import Maybe, Record
from pcm.platforms.login import Login, TokenExpired
from pcm.platforms.messages import Reply, Request, Shape, decode_json

BASE = "/rest-server/api/"
SUCCESS, TOKEN_EXPIRED = "S000", "S401"
_INACTIVE_ACCOUNT = "S203"
_BAD_LOGIN = ("S200", "S201", "S202", "S400", "S401", "S402")
_TOKEN_SECONDS = "604800"


class _Envelope(Record):
    code: Annotated[str, Field(pattern=r"^[!-~]{1,20}$")]
    msg: Maybe[str] = None
    payload: Any = None


class _Token(Record):
    token: Annotated[str, Field(pattern=r"^[!-~]+$", repr=False)]


class Api:
    def __init__(self, settings: CloudBrainSettings, site: Site) -> None:
        self._username = settings.username
        self._http = HttpClient(settings, site)
        self._login = Login(settings.password, self._log_in)

    def get(self, route: str, shape: type[Shape], query: Mapping[str, str | int]) -> Shape:
        """Read something that is not about one job. An error code is raised as `Unreachable`."""
        try:
            found = self.call(Request("GET", BASE + route, query=query), shape)
        except CodedError as error:
            raise Unreachable(f"GET {route}: {error}") from None
        if found is None:
            raise Unreachable(f"GET {route}: the reply has no payload")
        return found

    def call(self, request: Request, shape: type[Shape]) -> Shape | None:
        """Return the payload, or None if a success has none. An error code raises `CodedError`."""

        def send(token: str) -> Shape | None:
            reply = self._send_with_token(request, token)
            envelope = _envelope(reply)
            if envelope.code == _INACTIVE_ACCOUNT:
                message = self._error_message(envelope)
                raise BadCredentials(f"the account {self._username} is not active: {message}")
            if envelope.code != SUCCESS:
                raise CodedError(self._error_message(envelope), envelope.code)
            return None if envelope.payload is None else reply.check(shape, envelope.payload)

        return self._login.call(send)

    def search(self, request: Request, shape: type[Shape]) -> Shape:
        """Call Elasticsearch, whose replies have no envelope."""
        reply = self._login.call(lambda token: self._send_with_token(request, token))
        if reply.status == 403:
            raise PlatformError("this account may not read logs (HTTP 403)")
        if reply.status != 200:
            raise reply.garbled(f"HTTP {reply.status}")
        return reply.parse(shape)

    def clean(self, text: str) -> str:
        return self._http.redactor.clean(without_tokens(text))

    def close(self) -> None:
        self._http.close()

    def _send_with_token(self, request: Request, token: str) -> Reply:
        reply = self._http.send(request.with_bearer(token))
        if reply.status == 401 or _code_in(reply.body) == TOKEN_EXPIRED:
            raise TokenExpired("CloudBrain refused a token that it had just issued")
        return reply

    def _log_in(self, password: str) -> str:
        body = {"username": self._username, "password": password, "expiration": _TOKEN_SECONDS}
        reply = self._http.send(Request("POST", f"{BASE}v1/token", json=body, secrets=(password,)))
        if reply.status == 401:
            raise BadCredentials(f"cannot log in as {self._username}: HTTP 401")
        envelope = _envelope(reply)
        if envelope.code != SUCCESS:
            error_type = BadCredentials if envelope.code in _BAD_LOGIN else Unreachable
            raise error_type(f"cannot log in as {self._username}: {self._error_message(envelope)}")
        return reply.check(_Token, envelope.payload).token

    def _error_message(self, envelope: _Envelope) -> str:
        return f"{self.clean(envelope.msg or 'refused')} (CloudBrain error {envelope.code})"


def _envelope(reply: Reply) -> _Envelope:
    if reply.status != 200 and _code_in(reply.body) in (None, SUCCESS):
        hint = "; check the url" if reply.status in (404, 405) else ""
        raise reply.garbled(f"HTTP {reply.status}{hint}")
    return reply.parse(_Envelope)


def _code_in(body: bytes) -> str | None:
    """Return the code if the body is a short envelope, or else None."""
    try:
        return _Envelope.model_validate(decode_json(body[:4096])).code
    except (ValueError, ArithmeticError, RecursionError):
        return None
