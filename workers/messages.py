"""Rewrites whatever was pushed onto a queue as a message that Celery can safely run.

Celery trusts its messages. A message that lacks a field ends the worker, and then each worker that
it is redelivered to. Celery logs other malformed messages whole, including their jobs' variables.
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

# The first two exceed the limits of a job document, so that a document which is too large or too
# deep gets the more specific error from its own validation.
_MAX_BODY_MIB = 16
_MAX_DEPTH = 64
_MAX_ID_CHARACTERS = 255
_WORKFLOW_KEYS = ("callbacks", "errbacks", "chain", "chord")


@dataclass(frozen=True)
class _Call:
    task: str
    args: list[object]
    kwargs: dict[str, object] = field(default_factory=dict)
    options: dict[str, object] = field(default_factory=dict)


def rewrite(raw: object, tasks: Container[str]) -> dict[str, Any]:
    """Return the message with only the fields that PCM honours, or else a call of `REFUSAL`."""
    envelope = _dict_or_empty(raw)
    headers = _dict_or_empty(envelope.get("headers"))
    try:
        body = _decode_body(envelope)
        if "task" not in headers and isinstance(body, dict):
            # Celery's first protocol, which its Go library speaks, has everything in the body.
            headers, body = body, [body.get("args"), body.get("kwargs"), body]
        call = _read_call(headers, body, tasks)
    except InvalidInput as error:
        call = _Call(REFUSAL, [str(error)])
    return _build_envelope(_task_id(headers) or str(uuid.uuid4()), call)


def _decode_body(envelope: dict[str, Any]) -> object:
    text = envelope.get("body")
    if not isinstance(text, str):
        raise InvalidInput("body: is required, as text")
    if envelope.get("content-type") != "application/json":
        raise InvalidInput("content-type: expected application/json")
    if len(text) > _MAX_BODY_MIB * 2**20:
        raise InvalidInput(f"body: is over {_MAX_BODY_MIB} MiB")
    encoded = _dict_or_empty(envelope.get("properties")).get("body_encoding") == "base64"
    try:
        body = json.loads(base64.b64decode(text) if encoded else text)
    except Exception:
        # kombu's decoder turns tagged values into objects, which can raise any exception.
        raise InvalidInput("body: expected JSON, in base64 if body_encoding says so") from None
    level = [body]
    for _ in range(_MAX_DEPTH):
        level = [inner for value in level for inner in _children(value)]
    if level:
        raise InvalidInput(f"body: is nested over {_MAX_DEPTH} deep")
    return body


def _read_call(headers: dict[str, Any], body: object, tasks: Container[str]) -> _Call:
    task = headers.get("task")
    if not isinstance(task, str) or not task.startswith("pcm.") or task not in tasks:
        raise InvalidInput("headers.task: expected the name of one of PCM's tasks")
    if _task_id(headers) is None:
        raise InvalidInput(f"headers.id: expected text of up to {_MAX_ID_CHARACTERS} characters")
    match body:
        case [list() | None as args, dict() | None as kwargs, dict() | None as extras]:
            if any(_dict_or_empty(extras).get(name) for name in _WORKFLOW_KEYS):
                raise InvalidInput("body: PCM's tasks take no callbacks and join no chains")
            return _Call(task, args or [], kwargs or {}, _read_options(headers))
    raise InvalidInput("body: expected [[arguments], {named arguments}, {}]")


def _read_options(headers: dict[str, Any]) -> dict[str, object]:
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
    """Return the id that the sender gave, or None if it is missing or unusable."""
    given = headers.get("id")
    usable = isinstance(given, str) and len(given) <= _MAX_ID_CHARACTERS and given.isprintable()
    return given if usable and given else None


def _build_envelope(task_id: str, call: _Call) -> dict[str, Any]:
    # If the worker dies, kombu returns the message to the queue that is named here. It tracks the
    # message by its delivery tag, which must be new because copies share the sender's tag.
    delivery = {"exchange": "", "routing_key": route(call.task, call.args, call.kwargs)["queue"]}
    return {
        "body": json.dumps([call.args, call.kwargs, {}]),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {"task": call.task, "id": task_id, **call.options},
        "properties": {"delivery_tag": str(uuid.uuid4()), "delivery_info": delivery},
    }


def _dict_or_empty(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _children(value: object) -> list[object]:
    return value if isinstance(value, list) else list(_dict_or_empty(value).values())
