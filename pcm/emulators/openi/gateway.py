"""The gateway dialect: a token in the query, arguments in a JSON body, and an outer envelope."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pcm.emulators.binding import BindingError, from_any_case, parse_json
from pcm.emulators.messages import Request, Response, json_response
from pcm.emulators.openi.catalogue import Repository, SpecFilter
from pcm.emulators.openi.codes import Code, Refused, require, success
from pcm.emulators.openi.dialect import Dialect
from pcm.emulators.openi.forms import CreateForm, GatewayForm
from pcm.emulators.openi.records import Task
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

KeyStyle = Literal["go", "snake"]

_Form = TypeVar("_Form")
_SPELLINGS: dict[KeyStyle, Callable[[str], str]] = {
    "go": lambda name: name.replace("_", ""),
    "snake": lambda name: name,
}


@dataclass(frozen=True)
class RequestFormat:
    """The details of the gateway's requests that are not known, and so are options."""

    token_param: str
    keys: KeyStyle
    task_keys: KeyStyle
    task_object: str | None

    def __post_init__(self) -> None:
        if not {self.keys, self.task_keys} <= _SPELLINGS.keys():
            raise ValueError(f"a key style is one of {tuple(_SPELLINGS)}")


@dataclass(frozen=True)
class _RepositoryRef:
    user_name: str = ""
    repo_name: str = ""


@dataclass(frozen=True)
class _JobRef:
    id: str = ""


class Gateway(Dialect):
    def __init__(self, site: "OpenIEmulator", request_format: RequestFormat) -> None:
        super().__init__(site)
        self._format = request_format

    def routes(self) -> list[Route]:
        tasks, logs, task, route = self._site.tasks, self._site.logs, self._task, self._route
        return [
            route("specs", "GET /task/creationRequired", self._creation_required),
            route("create", "POST /task/create", self._create),
            route("get", "GET /task/detail", lambda r: task(r).detail()),
            route("list", "GET /task/list", lambda r: tasks.repository_list(self._repository(r))),
            route("stop", "POST /task/stop", lambda r: tasks.stop(task(r))),
            route("logs", "GET /task/log", lambda r: logs.text(task(r), 0), two_envelopes=False),
            route("endpoint", "GET /task/onlineInferUrl", self._service_url, two_envelopes=False),
            route("repos", "GET /user/repos", self._repos, two_envelopes=False),
        ]

    def refusal(self, refused: Refused, two_envelopes: bool = True) -> Response:
        if two_envelopes and not refused.code.is_http_status:
            return _outer_envelope(refused.envelope)
        return json_response(refused.envelope)

    def subjects(self, request: Request) -> Collection[str]:
        with suppress(Refused):
            return [self._read(_JobRef, request).id]
        return []

    def create_form(self, request: Request) -> CreateForm:
        self._authenticate(request)
        request_format, document = self._format, _document(request)
        if request_format.task_object is not None:
            members = {key.lower(): value for key, value in document.items()}
            document = members.get(request_format.task_object.lower(), {})
        return CreateForm(**asdict(_bind_form(GatewayForm, document, request_format.task_keys)))

    def _route(
        self,
        operation: str,
        method_and_path: str,
        handler: Callable[[Request], object],
        two_envelopes: bool = True,
    ) -> Route:
        def respond(request: Request) -> Response:
            try:
                self._authenticate(request)
                data = handler(request)
            except Refused as refused:
                return self.refusal(refused, two_envelopes)
            return _outer_envelope(success(data) if two_envelopes else data)

        method, path = method_and_path.split()
        return Route(operation, method, "/api/v1" + path, respond)

    def _authenticate(self, request: Request) -> None:
        token = request.query.get(self._format.token_param)
        require(token == self._site.secret, Code.UNAUTHORIZED)

    def _read(self, form: type[_Form], request: Request) -> _Form:
        return _bind_form(form, _document(request), self._format.keys)

    def _repository(self, request: Request) -> Repository:
        ref = self._read(_RepositoryRef, request)
        require(ref.user_name and ref.repo_name, Code.BAD_REQUEST)
        return self._site.catalogue.repository(ref.user_name, ref.repo_name)

    def _task(self, request: Request) -> Task:
        id = self._read(_JobRef, request).id
        require(id, Code.BAD_REQUEST)
        self._repository(request)
        return self._site.tasks.require_own(id)

    def _creation_required(self, request: Request) -> object:
        spec_filter = self._read(SpecFilter, request)
        return self._site.catalogue.creation_required(spec_filter, self._repository(request))

    def _repos(self, request: Request) -> object:
        return [repo.document() for repo in self._site.catalogue.repositories()] or None


def _outer_envelope(data: object) -> Response:
    return json_response({"code": 200, "msg": "ok", "data": data})


def _document(request: Request) -> dict[str, Any]:
    if request.headers.get_content_type() == "application/json":
        with suppress(BindingError):
            if isinstance(document := parse_json(request.body), dict):
                return document
    raise Refused(Code.BAD_REQUEST)


def _bind_form(form: type[_Form], document: object, style: KeyStyle) -> _Form:
    try:
        return from_any_case(form, document, _SPELLINGS[style])
    except BindingError:
        raise Refused(Code.BAD_REQUEST) from None
