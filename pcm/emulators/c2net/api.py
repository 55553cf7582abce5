"""C2Net's conventions for calls and replies: flat JSON, with errors under HTTP 200."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from pcm.emulators.binding import BindingError
from pcm.emulators.messages import Refusal, Request, Response, json_response
from pcm.emulators.routing import Route
from pcm.emulators.tokens import Tokens

MAX_PAGE_SIZE = 100

_Row = TypeVar("_Row")


class Error(IntEnum):
    ILLEGAL_TOKEN = 1005
    CANNOT_RESTART = 5005
    STILL_BEING_CREATED = 5008
    SAVING_AN_IMAGE = 5009
    GONE_FROM_CENTRE = 5010
    NO_METRICS = 6003
    IMAGE_NAME_TAKEN = 13003
    # The real codes for the rest are not known, so a client cannot rely on these.
    INTERNAL_ERROR = 9000
    INVALID_PARAMETER = 9001
    LOGIN_FAILED = 9002
    JOB_NOT_FOUND = 9003
    SPEC_NOT_FOUND = 9004
    IMAGE_NOT_FOUND = 9005
    CENTRE_LACKS_SPEC = 9006
    QUOTA_EXCEEDED = 9007
    JOB_HAS_ENDED = 9008
    LOG_NOT_FOUND = 9009
    NOT_PERMITTED = 9010
    JOB_IS_ACTIVE = 9011


UNKNOWN_JOB = Error.JOB_NOT_FOUND.value


@dataclass(frozen=True)
class Page:
    page_index: int = 0
    page_size: int = 0

    def of(self, rows: list[_Row]) -> list[_Row]:
        require(self.page_index >= 1 and self.page_size >= 1)
        size = min(self.page_size, MAX_PAGE_SIZE)
        return rows[(self.page_index - 1) * size : self.page_index * size]


def endpoint(
    operation: str,
    call: str,
    handler: Callable[[Request], Mapping[str, object] | Response],
    tokens: Tokens | None,
) -> Route:
    """Return a route for `call`, which is a method and a path such as "GET image".

    The route needs no login if `tokens` is None.
    """

    def respond(request: Request) -> Response:
        require(tokens is None or tokens.valid(request.bearer_token), Error.ILLEGAL_TOKEN)
        try:
            reply = handler(request)
        except BindingError:
            return failure(Error.INVALID_PARAMETER)
        if isinstance(reply, Response):
            return reply
        return json_response({"errorCode": 0, "errorMsg": "", **reply})

    method, path = call.split()
    return Route(operation, method, f"/openapi/v1/{path}", respond)


def require(condition: object, error: Error = Error.INVALID_PARAMETER) -> None:
    if not condition:
        raise Refusal(failure(error))


def failure(error: Error, status: int = 200) -> Response:
    words = error.name.lower().replace("_", " ")
    return json_response({"errorCode": error.value, "errorMsg": words}, status)
