"""C2Net's login, its flat replies and its log route."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, ValidationError

from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.contract import LOG_PAGE_BYTES, Site
from pcm.platforms.errors import BadCredentials, CodedError, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.lenient import Maybe, Record
from pcm.platforms.login import Login, TokenExpired
from pcm.platforms.messages import Part, Reply, Request, Shape

BASE = "/openapi/v1/"
TOKEN_EXPIRED = 1005
_LONGEST_ERROR_BYTES = 4096


class _Verdict(Record):
    error_code: int | None = None
    error_msg: Maybe[str] = None


class _Token(Record):
    token: Annotated[str, Field(pattern=r"^[!-~]+$", repr=False)]


class Api:
    def __init__(self, settings: C2NetSettings, site: Site) -> None:
        self._username = settings.username
        self._http = HttpClient(settings, site)
        self._login = Login(settings.password, self._log_in)
        self.clean = self._http.redactor.clean

    def get(self, route: str, shape: type[Shape], query: Mapping[str, str | int]) -> Shape:
        """Read something that concerns no one job, so that a refusal is the platform's trouble."""
        try:
            return self.call(Request("GET", BASE + route, query=query), shape)
        except CodedError as refusal:
            raise Unreachable(f"GET {route}: {refusal}") from None

    def call(self, request: Request, shape: type[Shape]) -> Shape:
        def send(token: str) -> Shape:
            reply = self._http.send(request.with_bearer(token))
            self._check(reply)
            return reply.parse(shape)

        return self._login.call(send)

    def log(self, route: str, offset: int) -> bytes:
        """The log from `offset`. An error can come in its place, with HTTP 200."""

        def read(token: str) -> bytes:
            if offset <= _LONGEST_ERROR_BYTES:
                return self._log_part(route, token, Part(0, offset + LOG_PAGE_BYTES))[offset:]
            # With one byte of overlap, a body too short to be this log comes back empty.
            data = self._log_part(route, token, Part(offset - 1, 1 + LOG_PAGE_BYTES))
            if not data:
                self._log_part(route, token, Part(0, _LONGEST_ERROR_BYTES))
            return data[1:]

        return self._login.call(read)

    def close(self) -> None:
        self._http.close()

    def _log_part(self, route: str, token: str, part: Part) -> bytes:
        request = Request("GET", BASE + route, part=part, expected=frozenset({500}))
        reply = self._http.send(request.with_bearer(token))
        if reply.status == 416:
            return b""
        if reply.status not in (200, 206) or not part.offset:
            self._raise_for(_verdict_in(reply.body))
        if reply.status not in (200, 206):
            raise reply.garbled(f"HTTP {reply.status}")
        return reply.body

    def _log_in(self, password: str) -> str:
        body = {"username": self._username, "password": password}
        reply = self._http.send(Request("POST", f"{BASE}token", json=body, secrets=(password,)))
        verdict = _verdict_in(reply.body)
        # The code for a wrong password is not known, and retrying one could lock the account.
        if verdict.error_code or reply.status in (401, 403):
            words = self._words(verdict) if verdict.error_code else f"HTTP {reply.status}"
            raise BadCredentials(f"cannot log in as {self._username}: {words}")
        self._check(reply)
        return reply.parse(_Token).token

    def _check(self, reply: Reply) -> None:
        if reply.status == 200:
            return self._raise_for(reply.parse(_Verdict))
        self._raise_for(_verdict_in(reply.body))
        hint = "; check the url" if reply.status in (404, 405) else ""
        raise reply.garbled(f"HTTP {reply.status}{hint}")

    def _raise_for(self, verdict: _Verdict) -> None:
        if verdict.error_code == TOKEN_EXPIRED:
            raise TokenExpired(self._words(verdict))
        if verdict.error_code:
            raise CodedError(self._words(verdict), verdict.error_code)

    def _words(self, verdict: _Verdict) -> str:
        return f"{self.clean(verdict.error_msg or 'refused')} (C2Net error {verdict.error_code})"


def _verdict_in(body: bytes) -> _Verdict:
    """The error in a body that may as well be a log or a proxy's page."""
    try:
        return _Verdict.model_validate_json(body[:_LONGEST_ERROR_BYTES])
    except ValidationError:
        return _Verdict()
