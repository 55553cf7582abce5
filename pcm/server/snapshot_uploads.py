"""Receives a snapshot's archive, which is too large for the routes that read their body whole.

The body goes to a temporary file. While it arrives, the request holds neither a thread nor a
connection to the database.
"""

import asyncio
from http import HTTPStatus
from typing import IO

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import ClientDisconnect

from pcm import arguments
from pcm.domain.errors import InvalidInput, TooLarge, WaitTimeout
from pcm.domain.transfers.files import CHUNK_BYTES
from pcm.domain.transfers.snapshots import SnapshotLimits, WorkdirSnapshot
from pcm.server import replies
from pcm.server.callers import Caller
from pcm.server.openapi import Describer, Schema, parameters_in
from pcm.server.parameters import read_query
from pcm.services.shared.context import Context
from pcm.services.transfers import snapshots
from pcm.storage import snapshot_archives

# The longest wait for the next MiB. A whole upload may take as long as it needs.
_STALL_SECONDS = 120


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: str | None = Field(None, description="Whose snapshot it is. The default is the caller.")


async def upload(request: Request) -> Response:
    """Store a folder, for jobs to use as their working folder.

    The body is a tar.gz of regular files and folders. Give the reply's `digest` as a job's
    `snapshot`. Uploading the same files again is harmless, and gives the same digest.
    """
    caller = Caller(request)

    def admit(context: Context) -> tuple[SnapshotLimits, str]:
        limits = snapshots.limits(context)
        named = read_query(_Query, request.scope["query_string"])["user"]
        return limits, snapshots.owner_for(context, arguments.optional_label("user", named))

    # Nothing is read from a caller who will be refused.
    async with caller.allowance.threads:
        limits, user = await caller.run(admit)
    with caller.stream():
        async with caller.allowance.uploads:
            with snapshot_archives.temporary_file() as archive:
                await _receive(request, archive, limits.max_archive_bytes)
                # The check takes seconds, so it is kept off the threads of other requests.
                snapshot = await asyncio.to_thread(snapshot_archives.verify, archive, limits)
                archive.seek(0)
                await caller.confirm()
                await caller.run(lambda context: snapshots.store(context, user, snapshot, archive))
    return replies.json_response(snapshot.to_json(), HTTPStatus.CREATED)


def describe(describer: Describer) -> Schema:
    content = {replies.JSON: {"schema": describer.schema_of(WorkdirSnapshot)}}
    successes = {"201": {"description": "It is stored.", "content": content}}
    parameters = parameters_in("query", _Query)
    described = describer.route("upload_snapshot", upload.__doc__ or "", parameters, successes)
    body = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return described | {"tags": ["Snapshots"], "requestBody": {"required": True, "content": body}}


async def _receive(request: Request, target: IO[bytes], limit: int) -> None:
    """Write the body to `target`, and rewind that."""
    too_large = TooLarge("the body is larger than any snapshot may be; see /v1/snapshot-limits")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    pending, size, now = bytearray(), 0, asyncio.get_running_loop().time
    try:
        async with asyncio.timeout(_STALL_SECONDS) as deadline:
            async for chunk in request.stream():
                pending += chunk
                if (size := size + len(chunk)) > limit:
                    raise too_large
                if len(pending) >= CHUNK_BYTES:
                    await asyncio.to_thread(target.write, pending)
                    pending = bytearray()
                    deadline.reschedule(now() + _STALL_SECONDS)
    except TimeoutError:
        raise WaitTimeout(f"less than 1 MiB arrived in {_STALL_SECONDS} seconds") from None
    except ClientDisconnect:
        raise InvalidInput("the connection was closed before the end of the body") from None
    await asyncio.to_thread(target.write, pending)
    target.seek(0)
