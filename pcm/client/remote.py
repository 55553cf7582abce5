"""Performs an operation on a server: turns its arguments into a request, and the reply back."""

import json
import secrets
from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from http import HTTPStatus
from pathlib import PurePath
from types import NoneType
from typing import Any, cast, get_args
from urllib.parse import quote, urlencode

from pcm import arguments
from pcm.client.logins import Server
from pcm.client.operations import IDEMPOTENCY_HEADER, MAX_LIST_SIZE, MAX_WAIT_SECONDS, Operation
from pcm.client.transport import Transport, Upload
from pcm.domain.errors import InvalidInput, ServerUnavailable
from pcm.domain.json_types import decode
from pcm.domain.quantities import format_duration


class Remote:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._transport = Transport(server)

    def call(self, operation: Operation, given: Mapping[str, Any]) -> Any:
        """Return what the operation's method returns on the server, or raise what it raises."""
        values = {
            x: _argument(x, given[x], annotation) for x, annotation in operation.types.items()
        }
        waits = 0.0
        if "timeout" in values:
            asked = arguments.seconds("timeout", given["timeout"])
            waits = MAX_WAIT_SECONDS if asked is None else min(asked, MAX_WAIT_SECONDS)
            values["timeout"] = waits
        if not (operation.returns_list and operation.verb == "GET"):
            result = self._request(operation, values, {}, waits)
            return result.items if operation.returns_list else result
        items, cursor = [], None
        while True:
            paging = {"limit": MAX_LIST_SIZE, "cursor": cursor}
            page = self._request(operation, values, paging, waits)
            items += page.items
            if (cursor := page.next) is None:
                return items

    def upload(self, path: str, query: Mapping[str, str | None], archive: Upload) -> None:
        """Post a tar.gz to a route for which a repeat does no harm."""
        given = urlencode({name: value for name, value in query.items() if value is not None})
        target, headers = (
            f"{path}?{given}".rstrip("?"),
            {"Content-Type": "application/octet-stream"},
        )
        self._transport.send("POST", target, headers, archive, MAX_WAIT_SECONDS, is_change=False)

    def download(self, target: str, offset: int) -> Generator[bytes, None, None]:
        """Yield the bytes that a route sends, from `offset` on."""
        return self._transport.receive(target, offset)

    def close(self) -> None:
        self._transport.close()

    def _request(
        self, operation: Operation, values: dict[str, Any], paging: dict[str, Any], waits: float
    ) -> Any:
        try:
            target, body = _target(operation, values, paging), _body(operation, values)
        except UnicodeEncodeError:
            raise InvalidInput("text must not contain half of a surrogate pair") from None
        is_file = bool(operation.body) and isinstance(values[operation.body or ""], bytes)
        headers = {"Content-Type": "application/octet-stream" if is_file else "application/json"}
        if operation.once:
            headers[IDEMPOTENCY_HEADER] = secrets.token_hex(16)
        status, content = self._transport.send(
            operation.verb, target, headers, body, waits, is_change=operation.is_change
        )
        try:
            result = _result(operation, content)
        except (ValueError, KeyError, TypeError):
            raise ServerUnavailable(
                f"the answer from {self.server.url} is not one of PCM's; check the URL"
            ) from None
        is_repeat = operation.creates and status == HTTPStatus.OK
        return (
            replace(result, repeated=True) if is_repeat and hasattr(result, "repeated") else result
        )


def _target(operation: Operation, values: dict[str, Any], paging: dict[str, Any]) -> str:
    path = operation.path.format_map(
        {place: _segment(name, values[name]) for place, name in operation.placeholders.items()}
    )
    query = {name: values[name] for name in operation.in_query} | paging
    pairs = [(name, text) for name, value in query.items() for text in _query_texts(value)]
    return f"{path}?{urlencode(pairs)}" if pairs else path


def _segment(name: str, value: object) -> str:
    if (text := arguments.label(name, value)) in (".", ".."):
        raise InvalidInput(f"{name}: a URL cannot carry the name {text}", field=name)
    return quote(text, safe="")


def _query_texts(value: object) -> list[str]:
    match value:
        case None:
            return []
        case dict():
            return ["=".join([key, *_query_texts(each)]) for key, each in value.items()]
        case list():
            return [text for each in value for text in _query_texts(each)]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def _body(operation: Operation, values: dict[str, Any]) -> bytes | None:
    if not (operation.body or operation.in_object):
        return None
    body = values[operation.body] if operation.body else {x: values[x] for x in operation.in_object}
    if isinstance(body, bytes):
        return body
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def _result(operation: Operation, content: bytes) -> Any:
    if operation.returns is NoneType:
        return None
    if operation.reply_key:
        return json.loads(content)[operation.reply_key]
    if operation.returns is str:
        return content.decode()
    return decode(operation.reply_type, json.loads(content))


def _argument(name: str, value: object, annotation: Any) -> Any:
    """Return an argument as it is sent, from any form that a direct client accepts."""
    if value is None and NoneType in get_args(annotation):
        return None
    if name == "job_ids":
        return arguments.job_ids(cast(Iterable[object], value))
    if name == "job_id":
        return arguments.job_id(value)
    if name == "label" and isinstance(value, Mapping):
        # In the query, a name with `=` in it would read as another name and value.
        arguments.label_filters(value)
    # One name stands for a list of that name.
    if isinstance(value, str) and annotation in (Iterable[str], Iterable[str] | None):
        return [value]
    try:
        return _as_json(value)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}", field=name) from None


def _as_json(value: object) -> Any:
    """Return an argument in the form that people would type it."""
    match value:
        case None | bool() | int() | float() | bytes():
            return value
        case str() | PurePath():
            return str(value)
        case Decimal():
            return f"{value:f}"
        case timedelta():
            return format_duration(value) if value > timedelta(0) else "0s"
        case date():
            return value.isoformat()
        case Mapping():
            return {str(key): _as_json(each) for key, each in value.items()}
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, Iterable):
        return [_as_json(each) for each in value]
    raise InvalidInput(f"an argument of the type {type(value).__name__} cannot be sent")
