"""Tells whether a request asks for a stream, and from where, and describes that for OpenAPI."""

import re
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import Request
from pydantic import BaseModel, Field

from pcm.domain.errors import InvalidInput
from pcm.server import replies
from pcm.server.callers import header_text
from pcm.server.openapi import Schema, parameters_in
from pcm.server.parameters import read_query
from pcm.server.streams import wire

_RESUME_HEADER = "Last-Event-ID"
_POSITION = r"[0-9]{1,18}"
_QUALITY = re.compile(r";\s*q=([01](?:\.[0-9]*)?)")
_STREAM = """
Server-sent events. The `data` of each message is {data} as JSON, and its `id` is the `{position}`
at which the stream resumes. {ending}An `error` event has the usual error JSON, and is the last.
"""


class _Follow(BaseModel):
    follow: bool | None = Field(
        default=None,
        description="Whether to answer with server-sent events. By default, `Accept` decides.",
    )


def take_follow(request: Request) -> bytes:
    """Remove `follow` from the query, which is then the plain route's, and return that part."""
    parts: dict[bool, list[bytes]] = {True: [], False: []}
    for part in request.scope["query_string"].split(b"&"):
        parts[unquote_to_bytes(part.partition(b"=")[0]) == b"follow"].append(part)
    request.scope["query_string"] = b"&".join(parts[False])
    return b"&".join(parts[True])


def wants_stream(request: Request, follow: bytes) -> bool:
    """Return what `follow` says or, without it, whether `Accept` prefers a stream to JSON."""
    if follow:
        return bool(read_query(_Follow, follow)["follow"])
    qualities = {}
    for choice in ",".join(request.headers.getlist("accept")).lower().split(","):
        quality = _QUALITY.search(choice)
        qualities[choice.partition(";")[0].strip()] = float(quality[1]) if quality else 1
    return qualities.get(wire.MEDIA_TYPE, 0) > qualities.get(replies.JSON, 0)


def resume_position(request: Request, otherwise: int) -> int:
    """Return the id of the last message that the caller got, if the request gives one."""
    if not any(request.headers.getlist(_RESUME_HEADER)):
        return otherwise
    text = header_text(request, _RESUME_HEADER) or ""
    if not re.fullmatch(_POSITION, text):
        message = f"{_RESUME_HEADER}: expected the id of a message of this stream"
        raise InvalidInput(message, field=_RESUME_HEADER)
    return int(text)


def describe_stream(plain: Schema, data: str, position: str, *, ends: bool) -> Schema:
    """Return a route's description, with its stream added."""
    header: dict[str, Any] = {
        "name": _RESUME_HEADER,
        "in": "header",
        "description": f"The id of the last message received. A stream prefers it to `{position}`.",
        "schema": {"type": "string", "pattern": f"^({_POSITION})?$"},
    }
    ending = "An `end` event says that there will be no more. " if ends else ""
    text = " ".join(_STREAM.format(data=data, position=position, ending=ending).split())
    stream = {wire.MEDIA_TYPE: {"schema": {"type": "string", "description": text}}}
    success = plain["responses"]["200"]
    responses = {"200": success | {"content": success["content"] | stream}}
    if ends:
        responses["204"] = {"description": "A stream was asked for, but it is past its end."}
    return plain | {
        "parameters": [*plain["parameters"], *parameters_in("query", _Follow), header],
        "responses": dict(sorted((plain["responses"] | responses).items())),
    }
