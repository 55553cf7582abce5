"""Sends the bytes of a job's outputs. They are always a download, and never a page to show.

A request uses the database only to find its files and, now and then, to check its caller's rights.
It has a thread only while a piece is being read from storage.
"""

import re
from contextlib import ExitStack
from http import HTTPStatus
from typing import Annotated

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from pcm import arguments
from pcm.client.outputs import BYTES_PATH
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.fields import MAX_COUNT
from pcm.domain.transfers.listings import MAX_FILES_AT_ONCE
from pcm.domain.transfers.outputs import StoredFile
from pcm.server import replies
from pcm.server.callers import Caller
from pcm.server.downloads import MEDIA_TYPE, Download, attachment_headers, in_thread
from pcm.server.openapi import Describer, Schema, parameters_in
from pcm.server.parameters import read_query, read_segment
from pcm.services.transfers import output_reading

_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


class _FileQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    replica: Annotated[int, Field(ge=0, le=MAX_COUNT)] = 0


class _FilesQuery(_FileQuery):
    path: list[str] = Field(min_length=1, max_length=MAX_FILES_AT_ONCE)


async def send_file(request: Request) -> Response:
    """Download one file of a job's outputs.

    The `ETag` is the file's SHA-256. The status is 408 while the outputs are being collected.
    """
    caller = await _admit(request)
    query = read_query(_FileQuery, request.scope["query_string"])
    path = read_segment("path", request.path_params["path"])
    return await send_outputs(caller, request, query["replica"], [path])


async def send_files(request: Request) -> Response:
    """Download several files of a job's outputs at once, as their bytes end to end.

    Divide the reply by the sizes in the list of outputs.
    """
    caller = await _admit(request)
    query = read_query(_FilesQuery, request.scope["query_string"])
    return await send_outputs(caller, request, query["replica"], query["path"])


# With `:path`, the slashes in a file's path need not be encoded.
ROUTES = {"/v1/jobs/{id}/outputs/{path:path}": send_file, BYTES_PATH: send_files}


def describe(describer: Describer, route: str) -> Schema:
    handler, several, text = ROUTES[route], route == BYTES_PATH, {"type": "string"}
    parameters: list[Schema] = [
        {"name": name, "in": "path", "required": True, "schema": text}
        for name in (["id"] if several else ["id", "path"])
    ]
    parameters += parameters_in("query", _FilesQuery if several else _FileQuery)
    advice = "One range, such as `bytes=1000-`. Anything else is ignored."
    parameters.append({"name": "Range", "in": "header", "description": advice, "schema": text})
    content = {MEDIA_TYPE: {"schema": text | {"format": "binary"}}}
    outcomes = {
        "200": {"description": "All of the bytes.", "content": content},
        "206": {"description": "The bytes in the range.", "content": content},
        "416": {"description": "The range starts past the end."},
    }
    name = "output_bytes" if several else "output_file"
    described = describer.route(name, handler.__doc__ or "", parameters, outcomes)
    return described | {"tags": ["JobOutputs"]}


async def _admit(request: Request) -> Caller:
    caller = Caller(request)
    async with caller.allowance.threads:
        await caller.run(lambda context: context.require(Action.READ_OUTPUTS))
    return caller


async def send_outputs(
    caller: Caller, request: Request, replica: int, paths: list[str]
) -> Response:
    """Send these files of the job whose `id` is in the request's path, as an attachment."""
    job_id = arguments.job_id(read_segment("id", request.path_params["id"]))
    with ExitStack() as held:
        held.enter_context(caller.runtime.limits.download(caller.allowance))
        async with caller.allowance.threads:
            storage, files = await caller.run(
                lambda x: (x.storage, output_reading.find_files(x, job_id, replica, paths))
            )
        size, headers = sum(file.size for file in files), _headers(files)
        span = _range(request, size, headers.get("ETag"))
        if span is None:
            status, span = HTTPStatus.OK, range(size)
        elif span:
            status = HTTPStatus.PARTIAL_CONTENT
            headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{size}"
        else:
            error = InvalidInput(f"Range: there are only {size} bytes", field="Range").to_json()
            refusal = replies.json_response(error, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            refusal.headers["Content-Range"] = f"bytes */{size}"
            return refusal
        headers["Content-Length"] = str(len(span))
        pieces = output_reading.read_files(storage, files, span)
        # The first piece is read before the status is sent, so that an outage can still be a 503.
        first = await run_in_threadpool(next, pieces, b"")
        held.callback(pieces.close)
        return Download(status, headers, first, in_thread(pieces), caller, held.pop_all())


def _headers(files: list[StoredFile]) -> dict[str, str]:
    name = files[0].path.rpartition("/")[2] if len(files) == 1 else None
    headers = attachment_headers(name) | {"Accept-Ranges": "bytes"}
    if len(files) == 1:
        headers["ETag"] = f'"{files[0].sha256}"'
    return headers


def _range(request: Request, size: int, etag: str | None) -> range | None:
    """Return the bytes that are asked for, which are none if they lie past the end.

    Return None for all of them. HTTP lets a server ignore any range that it does not support.
    """
    found = _RANGE.fullmatch(request.headers.get("range", ""))
    if not found or not any(found.groups()) or request.headers.get("if-range", etag) != etag:
        return None
    first, last = found.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)
