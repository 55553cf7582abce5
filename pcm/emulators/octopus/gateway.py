"""The gateway dialect: `token` and `addr` in the query, a JSON body, and its own envelope."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import Message
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from pcm.emulators.binding import BindingError, from_any_case, parse_json
from pcm.emulators.messages import Request, Response, error_page, json_response
from pcm.emulators.octopus.account import SpecsForm
from pcm.emulators.octopus.api import check_token
from pcm.emulators.octopus.envelope import Error, Refused, require
from pcm.emulators.octopus.forms import TrainJobForm
from pcm.emulators.octopus.library import SearchForm
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

PREFIX = "/gateway"

_Form = TypeVar("_Form")


@dataclass(frozen=True)
class JobForm:
    job_id: str = ""


class Gateway:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site

    def routes(self) -> list[Route]:
        site, algorithms = self._site, partial(self._site.library.algorithms, "own")
        return [
            self._route("create", "POST job/create", TrainJobForm, site.training.create),
            self._route("get", "GET job/detail", JobForm, self._detail),
            self._route("logs", "GET job/log", JobForm, self._log),
            self._route("specs", "GET resource/specs", SpecsForm, site.account.specs),
            self._route("algorithms", "GET algorithm/myAlgorithmList", SearchForm, algorithms),
        ]

    def failure(self, error: Error) -> Response:
        data = error.document()
        return _reply(500, data if self._site.gateway_subcodes else {"message": data["message"]})

    def subjects(self, request: Request) -> Collection[str]:
        with suppress(Refused):
            return [_decode(JobForm, request).job_id]
        return []

    def _route(
        self,
        operation: str,
        method_and_path: str,
        form: type[_Form],
        handler: Callable[[_Form, Request], object],
    ) -> Route:
        def respond(request: Request) -> Response:
            site, query = self._site, request.query
            if query.get("addr", "").rstrip("/") != site.url:
                return _reply(400, {"message": "no Octopus site answers at addr"})
            try:
                fields = _decode(form, request)
                require(query.get("token"), Error.NOT_AUTHORIZED)
                require(site.tokens.valid(query["token"]), Error.PARSE_TOKEN_FAILED)
                if operation == "create":
                    check_token(site.tokens, request)
                # The real gateway is not known to pass on any header, not even the workspace's.
                return _reply(200, handler(fields, replace(request, headers=Message())))
            except Refused as refused:
                return self.failure(refused.error)

        method, path = method_and_path.split()
        return Route(operation, method, f"{PREFIX}/api/v1/{path}", respond)

    def _detail(self, form: JobForm, request: Request) -> object:
        require(form.job_id)
        return {"trainJob": self._site.training.index.require_own(form.job_id).detail()}

    def _log(self, form: JobForm, request: Request) -> object:
        require(form.job_id)
        log = self._site.training.log(form.job_id, 0, 0) or error_page(404).body
        return log.decode(errors="replace")


def is_for_gateway(request: Request) -> bool:
    return request.path.startswith(PREFIX + "/")


def _decode(form: type[_Form], request: Request) -> _Form:
    require(request.headers.get_content_type() == "application/json")
    try:
        return from_any_case(form, parse_json(request.body))
    except BindingError:
        raise Refused(Error.JSON_UNMARSHAL_FAILED) from None


def _reply(code: int, data: object) -> Response:
    return json_response({"code": code, "msg": "ok" if code == 200 else "failed", "data": data})
