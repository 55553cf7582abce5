"""The steps that every API call takes, in the server's order: decode, check the token, handle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pcm.emulators.binding import BindingError, from_json, from_query
from pcm.emulators.messages import Request, Response
from pcm.emulators.octopus.envelope import Error, Refused, require, success
from pcm.emulators.routing import Route
from pcm.emulators.tokens import Tokens

BASE_PATH = "/openaiserver"
DEFAULT_WORKSPACE = "default-workspace"
MAX_PAGE_SIZE = 100

_Form = TypeVar("_Form")
_Row = TypeVar("_Row")


@dataclass(frozen=True)
class NoFields:
    pass


@dataclass(frozen=True)
class Page:
    page_index: int = 0
    page_size: int = 0

    def validate(self) -> None:
        require(self.page_index >= 1 and 1 <= self.page_size <= MAX_PAGE_SIZE)

    def of(self, rows: list[_Row]) -> list[_Row]:
        return rows[(self.page_index - 1) * self.page_size : self.page_index * self.page_size]


def endpoint(
    operation: str,
    method_and_path: str,
    form: type[_Form],
    handler: Callable[[_Form, Request], object],
    tokens: Tokens | None,
) -> Route:
    """Return a route whose handler takes the decoded `form` and returns the reply's payload.

    The route needs no login if `tokens` is None.
    """

    def respond(request: Request) -> Response:
        fields = _decode(form, request)
        if tokens is not None:
            check_token(tokens, request)
        return success(handler(fields, request))

    method, path = method_and_path.split()
    return Route(operation, method, BASE_PATH + path, respond)


def workspace_of(request: Request) -> str:
    return request.headers.get("Octopus-Space-Id") or DEFAULT_WORKSPACE


def check_token(tokens: Tokens, request: Request) -> None:
    header = request.headers.get("Authorization", "")
    require(header, Error.NOT_AUTHORIZED)
    scheme, _, token = header.partition(" ")
    require(scheme == "Bearer", Error.TOKEN_NOT_BEARER)
    require(tokens.valid(token), Error.PARSE_TOKEN_FAILED)


def _decode(form: type[_Form], request: Request) -> _Form:
    # The Content-Type header alone decides between the body and the query, whatever the method.
    is_json = request.headers.get_content_type() == "application/json"
    try:
        return from_json(form, request.body) if is_json else from_query(form, request.query)
    except BindingError:
        raise Refused(Error.JSON_UNMARSHAL_FAILED if is_json else Error.QUERY_BIND_FAILED) from None
