"""Finds the handler of a request."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import unquote

from pcm.emulators.messages import Refusal, Request, Response, error_page


class Route:
    """Connects a method and a path to a handler.

    `{name}` in the path matches text within one segment, and `{name...}` any number of segments.
    Several routes may share an operation.
    """

    def __init__(
        self, operation: str, method: str, path: str, handler: Callable[[Request], Response]
    ) -> None:
        self.operation = operation
        self.method = method
        self.handler = handler
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(path))
        self.pattern = re.compile(re.sub(r"\\\{(\w+)(?:\\\.){3}\\\}", r"(?P<\1>.+)", pattern))


def resolve(routes: Iterable[Route], request: Request) -> tuple[Route, Request]:
    """Return the first route that matches, and the request with its path values filled in.

    Raise `Refusal` with a 404 or a 405 if no route matches.
    """
    status = 404
    for route in routes:
        if match := route.pattern.fullmatch(request.path):
            if route.method == request.method:
                values = {name: unquote(value) for name, value in match.groupdict().items()}
                return route, replace(request, path_values=values)
            status = 405
    raise Refusal(error_page(status))
