"""CloudBrain One's conventions for replies: the outcome is a string code, mostly under HTTP 200."""

from collections.abc import Callable
from enum import StrEnum

from pcm.emulators.binding import BindingError
from pcm.emulators.messages import Refusal, Request, Response, json_response
from pcm.emulators.routing import Route
from pcm.emulators.tokens import Tokens


class Error(StrEnum):
    OPERATION_FAILED = "S100"
    WRONG_PASSWORD = "S200"
    MISSING_PARAMETER = "S201"
    INVALID_PARAMETER = "S202"
    INCOMPLETE_INFO = "S203"
    NOT_FOUND = "S400"
    INVALID_TOKEN = "S401"
    FORBIDDEN = "S402"
    CONFLICT = "S409"
    RESOURCES_OVERLOAD = "S410"
    INTERNAL_ERROR = "S500"
    BACK_END_FAILED = "S505"


def endpoint(
    operation: str, call: str, handler: Callable[[Request], object], tokens: Tokens | None
) -> Route:
    """Return a route for `call`, which is a method and a path.

    The handler returns the reply's payload, or a whole `Response`. The route needs no login if
    `tokens` is None.
    """

    def respond(request: Request) -> Response:
        require(tokens is None or tokens.valid(request.bearer_token), Error.INVALID_TOKEN)
        if request.method == "POST":
            is_json = request.headers.get_content_type() == "application/json"
            require(is_json, Error.MISSING_PARAMETER)
        try:
            payload = handler(request)
        except BindingError:
            return failure(Error.INVALID_PARAMETER)
        if isinstance(payload, Response):
            return payload
        return json_response({"code": "S000", "msg": "success", "payload": payload})

    method, path = call.split()
    return Route(operation, method, path, respond)


def require(condition: object, error: Error = Error.INVALID_PARAMETER) -> None:
    if not condition:
        raise Refusal(failure(error))


def failure(error: Error) -> Response:
    status = {Error.INVALID_TOKEN: 401, Error.INTERNAL_ERROR: 500}.get(error, 200)
    words = error.name.replace("_", " ").capitalize()
    return json_response({"code": error.value, "msg": words}, status)
