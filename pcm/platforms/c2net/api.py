"""Logs in to C2Net, makes calls and reads logs. An error comes as fields of the reply itself."""

from collections.abc import Container, Mapping
from typing import Annotated

from pydantic import Field

from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials, CodedError, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.lenient import Maybe, Record
from pcm.platforms.login import Login, TokenExpired
from pcm.platforms.messages import Part, Reply, Request, Shape, decode_json

BASE = "/openapi/v1/"
TOKEN_EXPIRED = 1005
_LONGEST_ERROR_BYTES = 4096


class _ErrorFields(Record):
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
        """Read something that is not about one job. An error code is raised as `Unreachable`."""
        try:
            return self.call(Request("GET", BASE + route, query=query), shape)
        except CodedError as error:
            raise Unreachable(f"GET {route}: {error}") from None

    def call(self, request: Request, shape: type[Shape], refusals: Container[int] = ()) -> Shape:
        """Send a request with the token, and parse the reply.

        An error code raises `CodedError`, as does an HTTP status that is among `refusals`.
        """

        def send(token: str) -> Shape:
            reply = self._http.send(request.with_bearer(token))
            if reply.status in refusals:
                raise CodedError(f"HTTP {reply.status}", reply.status)
            self._raise_if_failed(reply)
            return reply.parse(shape)

        return self._login.call(send)

    def log(self, route: str, part: Part) -> bytes:
        """Return this part of a log.

        C2Net may send an error in place of the log, under HTTP 200. An error can be recognised only
        from the start of the body, so a small offset is read from the start.
        """

        def read(token: str) -> bytes:
            if part.offset <= _LONGEST_ERROR_BYTES:
                return self._log_part(route, token, Part(0, part.offset + part.size))[part.offset :]
            # An empty reply means a body that ends before the offset, so its start is read in case
            # it is an error.
            data = self._log_part(route, token, part)
            if not data:
                self._log_part(route, token, Part(0, _LONGEST_ERROR_BYTES))
            return data

        return self._login.call(read)

    def close(self) -> None:
        self._http.close()

    def _log_part(self, route: str, token: str, part: Part) -> bytes:
        request = Request("GET", BASE + route, part=part, expected=frozenset({500}))
        reply = self._http.send(request.with_bearer(token))
        if reply.status == 416:
            return b""
        if reply.status not in (200, 206) or not part.offset:
            self._raise_if_error_code(_error_fields_in(reply.body))
        if reply.status not in (200, 206):
            raise reply.garbled(f"HTTP {reply.status}")
        return reply.body

    def _log_in(self, password: str) -> str:
        body = {"username": self._username, "password": password}
        reply = self._http.send(Request("POST", f"{BASE}token", json=body, secrets=(password,)))
        fields = _error_fields_in(reply.body)
        # C2Net's code for a wrong password is not known, and retrying one could lock the account.
        # So every error code on login counts as bad credentials.
        if fields.error_code or reply.status in (401, 403):
            message = self._error_message(fields) if fields.error_code else f"HTTP {reply.status}"
            raise BadCredentials(f"cannot log in as {self._username}: {message}")
        self._raise_if_failed(reply)
        return reply.parse(_Token).token

    def _raise_if_failed(self, reply: Reply) -> None:
        if reply.status == 200:
            return self._raise_if_error_code(reply.parse(_ErrorFields))
        self._raise_if_error_code(_error_fields_in(reply.body))
        hint = "; check the url" if reply.status in (404, 405) else ""
        raise reply.garbled(f"HTTP {reply.status}{hint}")

    def _raise_if_error_code(self, fields: _ErrorFields) -> None:
        if fields.error_code == TOKEN_EXPIRED:
            raise TokenExpired(self._error_message(fields))
        if fields.error_code:
            raise CodedError(self._error_message(fields), fields.error_code)

    def _error_message(self, fields: _ErrorFields) -> str:
        return f"{self.clean(fields.error_msg or 'refused')} (C2Net error {fields.error_code})"


def _error_fields_in(body: bytes) -> _ErrorFields:
    """Return the error fields of a body. They are empty if it is a log or a proxy's page."""
    try:
        return _ErrorFields.model_validate(decode_json(body[:_LONGEST_ERROR_BYTES]))
    except (ValueError, ArithmeticError, RecursionError):
        return _ErrorFields()
