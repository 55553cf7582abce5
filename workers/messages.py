"""Rewrites whatever was pushed onto a queue as a message that Celery can safely run.

Celery trusts its messages. One that lacks a field ends the worker, and then the next worker that
is given it; others are logged whole, with their jobs' variables.
"""

import base64
import uuid
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from kombu.utils import json

from pcm import InvalidInput
from workers.routing import route

REFUSAL = "pcm.refuse"
"""The task that runs in place of a malformed message, and answers with what was wrong."""

# Both leave room for any job document, so that one past its own limits is told so.
_LARGEST_MIB = 16
_DEEPEST = 64
_LONGEST_ID = 255
_WORKFLOW = ("callbacks", "errbacks", "chain", "chord")


@dataclass(frozen=True)
class _Call:
    task: str
    args: list[object]
    kwargs: dict[str, object] = field(default_factory=dict)
    options: dict[str, object] = field(default_factory=dict)


def rewritten(raw: object, tasks: Container[str]) -> dict[str, Any]:
    """The same call with only the fields that PCM honours, or else a call of `REFUSAL`."""
    envelope = _mapping(raw)
    headers = _mapping(envelope.get("headers"))
    try:
        body = _body(envelope)
        if "task" not in headers and isinstance(body, dict):
            # Celery's first protocol, which its Go library speaks, has everything in the body.
            headers, body = body, [body.get("args"), body.get("kwargs"), body]
        call = _call(headers, body, tasks)
    except InvalidInput as error:
        call = _Call(REFUSAL, [str(error)])
    return _envelope(_task_id(headers) or str(uuid.uuid4()), call)


def _body(envelope: dict[str, Any]) -> object:
    text = envelope.get("body")
    if not isinstance(text, str):
        raise InvalidInput("body: is required, as text")
    if envelope.get("content-type") != "application/json":
        raise InvalidInput("content-type: expected application/json")
    if len(text) > _LARGEST_MIB * 2**20:
        raise InvalidInput(f"body: is over {_LARGEST_MIB} MiB")
    encoded = _mapping(envelope.get("properties")).get("body_encoding") == "base64"
    try:
        body = json.loads(base64.b64decode(text) if encoded else text)
    except Exception:
        # kombu revives tagged values, which can fail in any way.
        raise InvalidInput("body: expected JSON, in base64 if body_encoding says so") from None
    level = [body]
    for _ in range(_DEEPEST):
        level = [inner for value in level for inner in _contents(value)]
    if level:
        raise InvalidInput(f"body: is nested over {_DEEPEST} deep")
    return body


def _call(headers: dict[str, Any], body: object, tasks: Container[str]) -> _Call:
    task = headers.get("task")
    if not isinstance(task, str) or not task.startswith("pcm.") or task not in tasks:
        raise InvalidInput("headers.task: expected the name of one of PCM's tasks")
    if _task_id(headers) is None:
        raise InvalidInput(f"headers.id: expected text of up to {_LONGEST_ID} characters")
    match body:
        case [list() | None as args, dict() | None as kwargs, dict() | None as extras]:
            if any(_mapping(extras).get(name) for name in _WORKFLOW):
                raise InvalidInput("body: PCM's tasks take no callbacks and join no chains")
            return _Call(task, args or [], kwargs or {}, _options(headers))
    raise InvalidInput("body: expected [[arguments], {named arguments}, {}]")


def _options(headers: dict[str, Any]) -> dict[str, object]:
    options: dict[str, object] = {}
    if headers.get("ignore_result") is True:
        options["ignore_result"] = True
    for name in ("eta", "expires"):
        if headers.get(name) is not None:
            try:
                options[name] = datetime.fromisoformat(headers[name]).isoformat()
            except (TypeError, ValueError):
                raise InvalidInput(f"headers.{name}: expected a time in RFC 3339") from None
    return options


def _task_id(headers: dict[str, Any]) -> str | None:
    given = headers.get("id")
    usable = isinstance(given, str) and len(given) <= _LONGEST_ID and given.isprintable()
    return given if usable and given else None


def _envelope(task_id: str, call: _Call) -> dict[str, Any]:
    # An unanswered message goes back to this queue, and is known by this tag until then.
    # Copies of one message would share their sender's tag.
    delivery = {"exchange": "", "routing_key": route(call.task, call.args, call.kwargs)["queue"]}
    return {
        "body": json.dumps([call.args, call.kwargs, {}]),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {"task": call.task, "id": task_id, **call.options},
        "properties": {"delivery_tag": str(uuid.uuid4()), "delivery_info": delivery},
    }


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _contents(value: object) -> list[object]:
    return value if isinstance(value, list) else list(_mapping(value).values())
