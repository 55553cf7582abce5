"""Writes replies, and gives each error its HTTP status."""

import json
import logging
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import Response

from pcm.domain import errors
from pcm.domain.errors import PcmError
from pcm.domain.json_types import encode, encode_for_orjson
from pcm.storage import MissingObject

log = logging.getLogger(__name__)

JSON = "application/json"
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
"""Every reply has these, so that no cache keeps it and no browser takes it for a page."""

# An error gets the status of the first of its classes that is here.
_STATUSES: dict[type, HTTPStatus] = {
    errors.Unauthorized: HTTPStatus.UNAUTHORIZED,
    errors.Forbidden: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.WaitTimeout: HTTPStatus.REQUEST_TIMEOUT,
    errors.Refused: HTTPStatus.CONFLICT,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.InvalidInput: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.Unplaceable: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.RateLimited: HTTPStatus.TOO_MANY_REQUESTS,
    errors.DatabaseUnavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.SchemaMismatch: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.StorageUnavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    Exception: HTTPStatus.INTERNAL_SERVER_ERROR,
}
_MORE_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.TOO_MANY_REQUESTS: {"Retry-After": "1"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


def to_bytes(value: object) -> bytes:
    try:
        # This is ten times as fast as the standard library, which matters for a page of jobs.
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        # orjson refuses half of a surrogate pair, which a message may quote, and a huge integer.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def result_to_bytes(annotation: Any, result: object) -> bytes:
    """Return the JSON of a result whose type is `annotation`."""
    try:
        return orjson.dumps(encode_for_orjson(annotation, result))
    except orjson.JSONEncodeError:
        return to_bytes(encode(annotation, result))


def json_response(value: object, status: int = HTTPStatus.OK) -> Response:
    return Response(to_bytes(value), status, HEADERS, JSON)


def error_response(error: Exception) -> Response:
    shown = for_caller(error)
    status = status_of(shown)
    response = json_response(shown.to_json(), status)
    response.headers.update(_MORE_HEADERS.get(status, {}))
    return response


def status_of(error: PcmError) -> HTTPStatus:
    return next(_STATUSES[each] for each in type(error).__mro__ if each in _STATUSES)


def for_caller(error: Exception) -> PcmError:
    """Return the error to show. One that would describe the server's insides is logged instead."""
    match error:
        case errors.ServerUnavailable():
            return error
        case errors.SchemaMismatch():
            log.error("%s", error)
            return errors.SchemaMismatch(
                "the server and its database are of different releases; its log has the remedy"
            )
        case errors.DatabaseUnavailable():
            log.warning("%s", error)
            return errors.DatabaseUnavailable("the server cannot reach its database; ask again")
        case errors.StorageUnavailable():
            log.warning("%s", error)
            what = "lacks the files" if isinstance(error, MissingObject) else "cannot be used"
            return errors.StorageUnavailable(
                f"the server's storage {what}; an operator can find the cause with `pcm doctor`"
            )
        case PcmError():
            return error
    log.error("a request failed unexpectedly", exc_info=error)
    return errors.Unexpected("the server failed unexpectedly; its log has the cause")
