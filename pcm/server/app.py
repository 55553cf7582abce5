"""Builds the server's application: its routes, its OpenAPI document and its errors."""

import logging
from collections.abc import Awaitable, Callable
from functools import cache
from http import HTTPStatus
from importlib import metadata
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from pcm.client.operations import OPERATIONS
from pcm.client.snapshots import UPLOAD_PATH
from pcm.domain.identity.token_text import without_tokens
from pcm.server import output_downloads, probes, replies, snapshot_uploads
from pcm.server.console.error_pages import is_browsing, no_such_page
from pcm.server.console.routes import console_routes
from pcm.server.console.site import Site
from pcm.server.openapi import Describer, Schema
from pcm.server.operation_routes import OperationRoute
from pcm.server.runtime import Runtime
from pcm.server.sign_in import SignIn
from pcm.server.streams.routes import Streams

log = logging.getLogger(__name__)

Handler = Callable[[Request], Awaitable[Response]]


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(
        title="PCM",
        summary="Runs AI jobs across compute platforms.",
        version=metadata.version("pcm"),
        # FastAPI's pages of documentation load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # FastAPI would otherwise look for an OpenTelemetry provider on every request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.runtime = runtime
    describer, paths = Describer(), dict[str, Schema]()

    def add(verb: str, path: str, handler: Handler, description: Schema | None) -> None:
        """Add a route. Unless it is an operation's, it needs a description to be documented."""
        route = Route(path, _answering_errors(handler))
        # Unless it is told otherwise, a route for GET answers HEAD too, which would open a stream.
        route.methods = {verb}
        app.router.routes.append(route)
        if description:
            paths.setdefault(path.replace(":path}", "}"), {})[verb.lower()] = description

    streams = Streams(runtime)
    add("GET", "/v1/jobs/{id}/wait", streams.wait, streams.describe_wait(describer))
    for route in _operation_routes():
        add(route.operation.verb, route.operation.path, streams.handler(route), None)
    add("POST", UPLOAD_PATH, snapshot_uploads.upload, snapshot_uploads.describe(describer))
    for path, handler in output_downloads.ROUTES.items():
        add("GET", path, handler, output_downloads.describe(describer, path))
    sign_in = SignIn(runtime)
    add("GET", "/auth/methods", sign_in.methods, None)
    add("GET", "/auth/login", sign_in.login, None)
    add("GET", "/auth/callback", sign_in.callback, None)
    for verb in ("GET", "HEAD"):
        add(verb, "/healthz", probes.alive, None)
        add(verb, "/readyz", probes.ready, None)
    app.state.site = Site(runtime.config.api)
    for verb, path, answer in console_routes():
        add(verb, path, answer, None)

    @cache
    def openapi() -> dict[str, Any]:
        # Describing the operations is slow, so it waits until somebody asks for the document.
        for route in _operation_routes():
            verb, path = route.operation.verb.lower(), route.operation.path
            paths.setdefault(path, {})[verb] = streams.describe(route, describer.operation(route))
        info = {"title": app.title, "summary": app.summary, "version": app.version}
        components = describer.components()
        servers = [{"url": runtime.config.api.public_url or "/"}]
        return {
            "openapi": "3.1.0",
            "info": info,
            "servers": servers,
            "paths": paths,
            "components": components,
        }

    app.openapi = openapi  # type: ignore[method-assign]
    # The routes read their own bodies and answer their own errors, so they need no middleware.
    app.middleware_stack = _routing(app.router)
    return app


@cache
def _operation_routes() -> list[OperationRoute]:
    """Return the routes, with those for jobs first, because the router tries them in order."""
    in_order = sorted(OPERATIONS, key=lambda each: not each.path.startswith("/v1/jobs"))
    return [OperationRoute(each) for each in in_order]


def _answering_errors(handler: Handler) -> Handler:
    async def answer(request: Request) -> Response:
        try:
            response = await handler(request)
        except Exception as error:
            response = replies.error_response(error)
        # The query is left out, because that of a sign-in has a secret code.
        caller, path = getattr(request.state, "caller", "-"), without_tokens(request.scope["path"])
        log.info("%s %s %d %s", request.method, path, response.status_code, caller)
        return response

    return answer


def _no_such_route(request: Request) -> Response:
    verbs = sorted(
        verb
        for route in request.app.routes
        if isinstance(route, Route) and route.matches(request.scope)[0] is not Match.NONE
        for verb in route.methods or ()
    )
    if is_browsing(request):
        return no_such_page(request, verbs)
    if not verbs:
        error = {
            "code": "not_found",
            "message": "there is no such route; check the server's URL, and see its /openapi.json",
        }
        return replies.json_response({"error": error}, HTTPStatus.NOT_FOUND)
    error = {"code": "method_not_allowed", "message": f"this route takes {' or '.join(verbs)}"}
    response = replies.json_response({"error": error}, HTTPStatus.METHOD_NOT_ALLOWED)
    response.headers["Allow"] = ", ".join(verbs)
    return response


def _routing(router: ASGIApp) -> ASGIApp:
    """Pass each request to its route, or answer that it has none.

    The path is matched as it was sent, so that a name in it may contain an encoded slash.
    """

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        scope["path"] = scope["raw_path"].decode("latin-1")
        try:
            await router(scope, receive, send)
        except HTTPException:
            await _no_such_route(Request(scope, receive))(scope, receive, send)

    return route
