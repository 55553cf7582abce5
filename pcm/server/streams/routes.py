"""Opens streams and waits. An error up to that point is an ordinary reply."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import ExitStack
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from fastapi import Request, Response

from pcm import arguments
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.server import replies
from pcm.server.callers import Caller
from pcm.server.openapi import Describer, Schema, parameters_in
from pcm.server.operation_routes import CallersClient, OperationRoute
from pcm.server.parameters import read_query
from pcm.server.runtime import Runtime
from pcm.server.streams import job_wait, log_hub, negotiation, wire
from pcm.server.streams.access_hub import AccessHub
from pcm.server.streams.feed_hub import FeedFollower, FeedHub
from pcm.server.streams.hub import Follower
from pcm.server.streams.job_wait import WaitQuery
from pcm.server.streams.log_hub import LogFollower, LogHub
from pcm.services.jobs.log_reading import Position
from pcm.services.notifications import feed_following

_Handler = Callable[[Request], Awaitable[Response]]
# An opener returns None if the stream is past its end.
_Opened = tuple[Follower, AsyncGenerator[bytes, None]] | None
_Opener = Callable[[Caller, Request, dict[str, Any]], Awaitable[_Opened]]

# The operations that can stream, with what a message holds and the parameter that it starts from.
_STREAMS = {
    "logs": ("a `Log`", "offset"),
    "events": ("an `Event`", "cursor"),
    "job_events": ("an `Event`", "cursor"),
}


class Streams:
    """The streams and waits of one server."""

    def __init__(self, runtime: Runtime) -> None:
        self._access = AccessHub(runtime)
        self._feed = FeedHub(runtime)
        self._logs = LogHub(runtime)

    def handler(self, route: OperationRoute) -> _Handler:
        """Return a route's handler, with its stream added if it has one."""
        if route.operation.name not in _STREAMS:
            return route.answer
        opener = self._open_log if route.operation.name == "logs" else self._open_events

        async def answer(request: Request) -> Response:
            follow = negotiation.take_follow(request)
            try:
                wants_stream = negotiation.wants_stream(request, follow)
            except InvalidInput:
                # As on every route, a caller who may not use it learns only that.
                await _admit(Caller(request), route.operation.needs)
                raise
            if wants_stream:
                return await self._stream(route, opener, request)
            return await route.answer(request)

        return answer

    def describe(self, route: OperationRoute, plain: Schema) -> Schema:
        """Return a route's description, with its stream added if it has one."""
        if route.operation.name not in _STREAMS:
            return plain
        data, position = _STREAMS[route.operation.name]
        ends = bool(route.operation.placeholders)
        return negotiation.describe_stream(plain, data, position, ends=ends)

    async def wait(self, request: Request) -> Response:
        """Wait for a job to end, and return it whether or not it succeeded.

        With `until=ready`, the wait also ends once the job runs and, if it is a service or a
        notebook, has its endpoint. After `timeout` seconds the status is 408, and the job goes on.
        """
        caller = Caller(request)
        await _admit(caller, Action.READ_JOBS)
        query = WaitQuery(**read_query(WaitQuery, request.scope["query_string"]))
        job_id = unquote(request.path_params["id"])
        async with caller.allowance.threads:
            job = await caller.run(lambda context: CallersClient(context).get(job_id))
        if not query.is_met_by(job):
            follower = FeedFollower(caller, None, frozenset([feed_following.topic_of(job.id)]), 0)
            with caller.stream():
                job = await self._access.supervise(
                    follower, job_wait.wait(self._feed, follower, job, query)
                )
        return replies.json_response(job.to_json())

    def describe_wait(self, describer: Describer) -> Schema:
        job_id = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
        parameters = [job_id, *parameters_in("query", WaitQuery)]
        content = {replies.JSON: {"schema": describer.schema_of(Job)}}
        successes = {"200": {"description": "The job.", "content": content}}
        described = describer.route("wait", self.wait.__doc__ or "", parameters, successes)
        return described | {"tags": ["Jobs"]}

    async def _stream(self, route: OperationRoute, opener: _Opener, request: Request) -> Response:
        caller = Caller(request)
        await _admit(caller, route.operation.needs)
        values = route.parameters.read(request.path_params, request.scope["query_string"], b"")
        with ExitStack() as held:
            held.enter_context(caller.stream())
            async with caller.allowance.threads:
                opened = await opener(caller, request, values)
            if opened is None:
                return Response(None, HTTPStatus.NO_CONTENT, replies.HEADERS)
            follower, messages = opened
            return wire.EventStream(messages, follower, self._access, held.pop_all())

    async def _open_log(self, caller: Caller, request: Request, values: dict[str, Any]) -> _Opened:
        position = Position(
            arguments.job_id(values["job_id"]),
            arguments.count("replica", values["replica"]),
            negotiation.resume_position(request, arguments.count("offset", values["offset"])),
        )
        first = await caller.run(lambda context: log_hub.read_piece(context, position))
        if first.piece.complete and not first.piece.text:
            return None
        follower = LogFollower(caller, position, first)
        return follower, self._logs.messages(follower)

    async def _open_events(
        self, caller: Caller, request: Request, values: dict[str, Any]
    ) -> _Opened:
        if values["newest_first"]:
            message = "newest_first: a stream always has the oldest event first"
            raise InvalidInput(message, field="newest_first")
        job_id = arguments.job_id(values["job_id"]) if "job_id" in values else None
        after = negotiation.resume_position(
            request, arguments.numeric_cursor(values["cursor"]) or 0
        )
        start = await caller.run(lambda context: feed_following.start(context, job_id, after))
        if start.past_the_end:
            return None
        follower = FeedFollower(caller, job_id, start.topics, after)
        return follower, self._feed.messages(follower)


async def _admit(caller: Caller, action: Action) -> None:
    """Authenticate the caller, and raise unless their role allows the action."""
    async with caller.allowance.threads:
        await caller.run(lambda context: context.require(action))
