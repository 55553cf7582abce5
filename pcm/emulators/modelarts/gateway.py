"""The login service (IAM), and the API gateway that checks each call before ModelArts sees it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from pcm.emulators.binding import BindingError, from_json, parse_json
from pcm.emulators.messages import Request, Response
from pcm.emulators.modelarts.errors import Error, Refused, reply, require
from pcm.emulators.modelarts.signing import verify
from pcm.emulators.routing import Route
from pcm.emulators.times import rfc3339

if TYPE_CHECKING:
    from pcm.emulators.modelarts.emulator import ModelArtsEmulator

IAM_PATH = "/iam"

_Form = TypeVar("_Form")


@dataclass(frozen=True)
class _Named:
    name: str = ""


@dataclass(frozen=True)
class _User:
    name: str = ""
    password: str = ""
    domain: _Named = _Named()


@dataclass(frozen=True)
class _Password:
    user: _User = _User()


@dataclass(frozen=True)
class _Identity:
    methods: list[str] = field(default_factory=list)
    password: _Password = _Password()


@dataclass(frozen=True)
class _Scope:
    project: _Named = _Named()


@dataclass(frozen=True)
class _Auth:
    identity: _Identity = field(default_factory=_Identity)
    scope: _Scope = _Scope()


@dataclass(frozen=True)
class _Login:
    auth: _Auth = field(default_factory=_Auth)


class Gateway:
    def __init__(self, site: "ModelArtsEmulator") -> None:
        self._site = site

    def login_route(self) -> Route:
        return Route("login", "POST", f"{IAM_PATH}/v3/auth/tokens", self._log_in)

    def route(
        self, operation: str, call: str, handler: Callable[[Request], object], legacy: bool = False
    ) -> Route:
        """Return an authenticated route for `call`, which is a method and a path.

        The handler returns a `Response`, or a document to send with status 200.
        """

        def respond(request: Request) -> Response:
            try:
                self._authenticate(request)
                answer = handler(request)
            except BindingError:
                return Error.BAD_PARAMETER.response(legacy)
            except Refused as refused:
                return refused.error.response(legacy)
            # This comes last, so that a reply never shows an end whose files are still to come.
            self._site.job_files.upload_for_ended_jobs()
            return answer if isinstance(answer, Response) else reply(answer)

        method, path = call.split()
        return Route(operation, method, path, respond)

    def _authenticate(self, request: Request) -> None:
        site = self._site
        if site.auth == "aksk":
            signed = verify(request, site.access_key, site.secret, time.time())
            require(signed, Error.AUTHENTICATION_FAILED)
            require(request.headers.get("X-Project-Id") == site.project_id, Error.WRONG_PROJECT)
        else:
            token = request.headers.get("X-Auth-Token", "")
            require(token, Error.AUTHENTICATION_FAILED)
            require(site.tokens.valid(token), Error.with_code(site.expired_token_code))
        require(request.path_values["p"] == site.project_id, Error.WRONG_PROJECT)

    def _log_in(self, request: Request) -> Response:
        site = self._site
        try:
            given = read_body(_Login, request).auth
        except (BindingError, Refused):
            return reply({"error": {"code": 400, "message": "The body is invalid."}}, 400)
        user = _User(site.username, site.secret, _Named(site.domain))
        wanted = _Auth(_Identity(["password"], _Password(user)), _Scope(_Named(site.project_name)))
        if site.auth != "token" or given != wanted:
            return reply({"error": {"code": 401, "message": "The login was refused."}}, 401)
        expires_at = rfc3339(time.time() + site.tokens.lifetime).replace("Z", ".000000Z")
        issued = reply({"token": {"expires_at": expires_at, "methods": ["password"]}}, 201)
        return issued.with_headers({"X-Subject-Token": site.tokens.issue(user=site.username)})


def read_body(form_type: type[_Form], request: Request) -> _Form:
    require(request.headers.get_content_type() == "application/json", Error.BAD_JSON)
    try:
        require(isinstance(parse_json(request.body), dict), Error.BAD_JSON)
    except BindingError:
        raise Refused(Error.BAD_JSON) from None
    return from_json(form_type, request.body)
