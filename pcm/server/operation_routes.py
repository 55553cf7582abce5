"""Answers a request for one of the client's operations, by running that method as the caller."""

import asyncio
import threading
from collections.abc import Generator
from http import HTTPStatus
from types import NoneType
from typing import Any, TypeVar, cast

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from pcm import arguments
from pcm.client import Client
from pcm.client.operations import IDEMPOTENCY_HEADER, Operation
from pcm.domain.errors import InvalidInput, TooLarge, WaitTimeout
from pcm.domain.paging import Page
from pcm.server import replies
from pcm.server.callers import Caller, header_text
from pcm.server.parameters import Parameters
from pcm.services.shared import idempotency
from pcm.services.shared.context import Context
from pcm.services.shared.idempotency import Reply
from pcm.services.shared.waiting import Waiting

T = TypeVar("T")

_UPLOAD_SECONDS = 120
# A body of this size costs less to read than a separate authentication.
_SMALL_BODY_BYTES = 16 * 1024


class CallersClient(Client):
    """A direct client that has only the rights of the context's principal."""

    def __init__(self, context: Context) -> None:
        self._opened, self._opening, self._remote = context, threading.Lock(), None

    def _actor(self, by: str | None) -> str:
        return self._context.principal.actor

    def _wait_for(self, waiting: Waiting[T]) -> T:
        """Hand the unstarted service back as the result, for the route to await."""
        return cast(T, waiting)


class OperationRoute:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.parameters = Parameters(operation)
        is_text = operation.returns is str and not operation.reply_key
        self.media_type = "text/plain; version=0.0.4" if is_text else replies.JSON

    async def answer(self, request: Request) -> Response:
        caller = Caller(request)
        async with caller.allowance.threads:
            body = b""
            if self.parameters.takes_body and has_small_body(request, _SMALL_BODY_BYTES):
                body = await read_body(request, self.parameters.max_body_bytes)
            elif self.parameters.takes_body:
                # Little is read from a caller who will be refused.
                await caller.run(lambda context: context.require(self.operation.needs))
                body = await read_body(request, self.parameters.max_body_bytes)
                await caller.confirm()
            run = caller.read if self.operation.only_reads else caller.run
            if self.operation.once and IDEMPOTENCY_HEADER in request.headers:
                run = caller.change_once
            outcome = await run(lambda context: self._perform(context, request, body))
        reply = outcome if isinstance(outcome, Reply) else await caller.wait_for(outcome)
        media_type = self.media_type if reply.body else None
        return Response(reply.body, reply.status, replies.HEADERS, media_type)

    def _perform(self, context: Context, request: Request, body: bytes) -> Reply | Waiting[Reply]:
        context.require(self.operation.needs)
        query = request.scope["query_string"]
        values = self.parameters.read(request.path_params, query, body)
        key = header_text(request, IDEMPOTENCY_HEADER) if self.operation.once else None
        if key is None:
            return self._call(context, values)
        asked = b"\n".join([f"{request.method} {request.scope['path']}".encode(), query, body])
        return idempotency.once(context, key, asked, lambda x: cast(Reply, self._call(x, values)))

    def _call(self, context: Context, values: dict[str, Any]) -> Reply | Waiting[Reply]:
        part = slice(None)
        if self.parameters.pages_a_list:
            start = arguments.numeric_cursor(values.pop("cursor")) or 0
            part = slice(start, start + values.pop("limit"))
        result = self.operation.function(CallersClient(context), **values)
        if isinstance(result, Generator):
            return self._reply_when_done(result, part)
        return self._reply(result, part)

    def _reply_when_done(self, waiting: Waiting[Any], part: slice) -> Waiting[Reply]:
        return self._reply((yield from waiting), part)

    def _reply(self, result: Any, part: slice) -> Reply:
        operation = self.operation
        if operation.returns is NoneType:
            return Reply(HTTPStatus.NO_CONTENT, b"")
        if operation.reply_key:
            return Reply(HTTPStatus.OK, replies.to_bytes({operation.reply_key: result}))
        if operation.returns is str:
            return Reply(HTTPStatus.OK, result.encode())
        if operation.returns_list:
            has_more = part.stop is not None and part.stop < len(result)
            result = Page(result[part], str(part.stop) if has_more else None)
        is_new = operation.creates and not getattr(result, "repeated", False)
        status = HTTPStatus.CREATED if is_new else HTTPStatus.OK
        return Reply(status, replies.result_to_bytes(operation.reply_type, result))


def has_small_body(request: Request, limit: int) -> bool:
    """Whether the body is on its way, and small enough to read before the caller is known."""
    headers = request.headers
    is_announced = "content-length" in headers and "transfer-encoding" not in headers
    is_small = is_announced and int(headers["content-length"]) <= limit
    return is_small and "expect" not in headers


async def read_body(request: Request, limit: int) -> bytes:
    size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
    too_large = TooLarge(f"the body is larger than {size}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise WaitTimeout(f"the body did not arrive within {_UPLOAD_SECONDS} seconds") from None
    except ClientDisconnect:
        raise InvalidInput("the connection was closed before the end of the body") from None
    return bytes(body)
