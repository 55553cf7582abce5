"""OpenI's own API: arguments in the query string, and one envelope."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from pcm.emulators.binding import BindingError, from_any_case, parse_json
from pcm.emulators.messages import Request, Response, json_response
from pcm.emulators.openi.catalogue import Repository, SpecFilter
from pcm.emulators.openi.codes import Code, Refused, require, success
from pcm.emulators.openi.dialect import Dialect
from pcm.emulators.openi.forms import CreateForm, native_key
from pcm.emulators.openi.records import Task
from pcm.emulators.openi.tasks import int_or_zero
from pcm.emulators.routing import Route

_Form = TypeVar("_Form")
_Handler = Callable[[Request], object]
"""A handler returns the envelope's data, or a `Response` that is sent without an envelope."""

_BRANCHES = "/repos/{owner}/{repo}/branches"
_REPOS_PER_PAGE = 30
_MAX_REPOS_PER_PAGE = 50


@dataclass(frozen=True)
class _Batch:
    id: list[int] = field(default_factory=list)


class NativeApi(Dialect):
    def routes(self) -> list[Route]:
        site, tasks, task = self._site, self._site.tasks, self._task
        in_both_places: list[tuple[str, str, str, _Handler]] = [
            ("specs", "GET", "/creation/required", self._creation_required),
            ("images", "GET", "/creation/image_by_spec", self._images),
            ("get", "GET", "", self._detail),
            ("get", "GET", "/brief", lambda r: task(r).brief()),
            ("stop", "POST", "/stop", lambda r: tasks.stop(task(r))),
            ("restart", "POST", "/restart", lambda r: site.creation.restart(task(r))),
            ("delete", "POST", "/del", lambda r: tasks.delete(task(r))),
            ("logs", "GET", "/log", self._log),
            ("logs", "GET", "/log/download", self._download),
            ("endpoint", "GET", "/self_endpoint_url", self._service_url),
            ("endpoint", "GET", "/debug_url", lambda r: tasks.debug_address(task(r))),
            ("output", "GET", "/output", self._output),
            ("output", "GET", "/output/all", self._all_output),
            ("download", "GET", "/output/download", self._download_output),
            ("download", "GET", "/output/download/all", lambda r: site.outputs.archive(task(r))),
            (
                "reschedule",
                "POST",
                "/output/reschedule",
                lambda r: site.outputs.reschedule(task(r)),
            ),
        ]
        return [
            self._route("create", "POST", "/{owner}/{repo}/ai_task/create", self._create),
            self._route("list", "GET", "/ai_task/my_list", lambda r: tasks.my_list(r.query)),
            self._route("delete", "POST", "/ai_task/batch_del", self._delete_batch),
            self._route("user", "GET", "/user", self._user),
            self._route("repos", "GET", "/user/repos", self._repos),
            self._route("repos", "GET", "/repos/{owner}/{repo}", self._one_repo),
            self._route("branches", "GET", _BRANCHES, self._branches),
            self._route("delete_branch", "DELETE", _BRANCHES + "/{name...}", self._delete_branch),
            *(
                self._route(operation, method, f"{prefix}/ai_task{path}", handler)
                for prefix in ("", "/{owner}/{repo}")
                for operation, method, path, handler in in_both_places
            ),
        ]

    def refusal(self, refused: Refused) -> Response:
        if refused.code.is_http_status:
            return json_response({"message": refused.code.words}, refused.code.value)
        return json_response(refused.envelope)

    def subjects(self, request: Request) -> Collection[str]:
        if request.path.endswith("/batch_del"):
            with suppress(Refused):
                return [str(id) for id in _body(_Batch, request).id]
        return [request.query["id"]] if "id" in request.query else []

    def create_form(self, request: Request) -> CreateForm:
        self._authenticate(request)
        return _body(CreateForm, request)

    def _route(self, operation: str, method: str, path: str, handler: _Handler) -> Route:
        def respond(request: Request) -> Response:
            try:
                self._authenticate(request)
                if request.path_values:
                    self._repository(request)
                result = handler(request)
            except Refused as refused:
                return self.refusal(refused)
            return result if isinstance(result, Response) else json_response(success(result))

        return Route(operation, method, "/api/v1" + path, respond)

    def _authenticate(self, request: Request) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        require(scheme in ("token", "Bearer") and token == self._site.secret, Code.UNAUTHORIZED)

    def _repository(self, request: Request) -> Repository:
        values = request.path_values
        return self._site.catalogue.repository(values["owner"], values["repo"])

    def _task(self, request: Request) -> Task:
        return self._site.tasks.require_own(request.query.get("id", ""))

    def _creation_required(self, request: Request) -> object:
        repo = self._repository(request) if request.path_values else None
        return self._site.catalogue.creation_required(_spec_filter(request), repo)

    def _images(self, request: Request) -> object:
        catalogue, spec_filter, query = self._site.catalogue, _spec_filter(request), request.query
        catalogue.spec(
            spec_filter, int_or_zero(query.get("spec_id")), int_or_zero(query.get("has_internet"))
        )
        return catalogue.images(spec_filter)

    def _log(self, request: Request) -> object:
        task = self._task(request)
        return {
            "content": self._site.logs.text(task, int_or_zero(request.query.get("node_id"))),
            "can_log_download": task.on_cluster,
            "start_line": "",
            "end_line": "",
            "lines": 0,
        }

    def _download(self, request: Request) -> Response:
        task, node = self._task(request), int_or_zero(request.query.get("node_id"))
        require(task.on_cluster, Code.NOT_FOUND)
        content = self._site.logs.content(task, node)
        return Response(200, content, {"Content-Type": "application/octet-stream"})

    def _detail(self, request: Request) -> object:
        task = self._task(request)
        return task.detail((self._site.git.commit_of(task) or b"").decode())

    def _output(self, request: Request) -> object:
        folder = request.query.get("parent_dir", "")
        return {"output": self._site.outputs.one_level(self._task(request), folder)}

    def _all_output(self, request: Request) -> object:
        suffixes = request.query.get("suffix", "")
        return {"output": self._site.outputs.every_level(self._task(request), suffixes)}

    def _download_output(self, request: Request) -> Response:
        folder, name = (request.query.get(key, "") for key in ("parent_dir", "file_name"))
        return self._site.outputs.redirect(self._task(request), folder, name)

    def _branches(self, request: Request) -> Response:
        return json_response(self._site.git.branches(self._repository(request)))

    def _delete_branch(self, request: Request) -> Response:
        self._site.git.delete_branch(self._repository(request), request.path_values["name"])
        return Response(204)

    def _delete_batch(self, request: Request) -> None:
        tasks, failed = self._site.tasks, []
        for id in _body(_Batch, request).id:
            try:
                tasks.delete(tasks.require_own(str(id)))
            except Refused:
                failed.append(id)
        if failed:
            raise Refused(Code.FAILED, failed)

    def _user(self, request: Request) -> Response:
        name = self._site.username
        return json_response({"id": 7, "login": name, "username": name})

    def _repos(self, request: Request) -> Response:
        page, size = (max(int_or_zero(request.query.get(key)), 0) for key in ("page", "limit"))
        size = min(size or _REPOS_PER_PAGE, _MAX_REPOS_PER_PAGE)
        first = max(page - 1, 0) * size
        repos = self._site.catalogue.repositories()[first : first + size]
        return json_response([repo.document() for repo in repos])

    def _one_repo(self, request: Request) -> Response:
        return json_response(self._repository(request).document())


def _spec_filter(request: Request) -> SpecFilter:
    keys = ("job_type", "compute_source", "cluster_type")
    return SpecFilter(*(request.query.get(key, "") for key in keys))


def _body(form: type[_Form], request: Request) -> _Form:
    require(request.headers.get_content_type() == "application/json", Code.UNPROCESSABLE)
    try:
        return from_any_case(form, parse_json(request.body), native_key)
    except BindingError:
        raise Refused(Code.UNPROCESSABLE) from None
