"""Maps ModelArts's error codes and HTTP statuses to PCM's errors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoSuchJob,
    PlatformError,
    Throttled,
    Unreachable,
)
from pcm.platforms.login import TokenExpired
from pcm.platforms.messages import Reply
from pcm.platforms.modelarts.refusals import ON_CREATE


class WrongState(PlatformError):
    """The job has ended, or is busy starting or stopping."""


class NoLog(PlatformError):
    """The log is not written yet, or has been cleared."""


class NoRoute(Unreachable):
    """The site does not serve this path."""


ErrorTable = Mapping[str, type[PlatformError]]

ABOUT_V2_JOB: ErrorTable = {
    "ModelArts.2775": NoSuchJob,
    **dict.fromkeys(("ModelArts.2796", "ModelArts.2878"), WrongState),
    **dict.fromkeys(("ModelArts.2776", "ModelArts.2818", "ModelArts.2819"), NoLog),
}
_FORBIDDEN, _NOT_FOUND = "HTTP 403", "HTTP 404"
ABOUT_V2_LOG: ErrorTable = {**ABOUT_V2_JOB, _NOT_FOUND: NoRoute}
# 0102 means a missing job only on a v1 call about one job. Elsewhere it means an unknown workspace.
ABOUT_V1_JOB: ErrorTable = {**ABOUT_V2_JOB, "ModelArts.0102": NoSuchJob}
ABOUT_NOTEBOOK: ErrorTable = {
    "ModelArts.6309": NoSuchJob,
    "ModelArts.6404": NoSuchJob,
    **dict.fromkeys(("ModelArts.6307", "ModelArts.6308", "ModelArts.6357"), WrongState),
}
# A site may lack or forbid this list and still be usable.
ABOUT_NOTEBOOK_FLAVORS: ErrorTable = {_FORBIDDEN: PlatformError, _NOT_FOUND: PlatformError}
_ON_ANY_CALL: ErrorTable = {
    **dict.fromkeys(("APIGW.0301", "APIGW.0307"), TokenExpired),
    **dict.fromkeys(("ModelArts.0202", "ModelArts.0203"), TokenExpired),
    **dict.fromkeys(("ModelArts.0204", "ModelArts.0206", "ModelArts.0210"), TokenExpired),
    **dict.fromkeys(("ModelArts.2784", "ModelArts.6401"), TokenExpired),
    **dict.fromkeys(("ModelArts.2785", "ModelArts.2786"), BadCredentials),
    **dict.fromkeys(("ModelArts.2799", "APIGW.0308"), Throttled),
}
_UNKNOWN_OUTCOME_CODES = ("ModelArts.0010", "APIGW.0201")
# After a time-out (408) the job may exist. A conflict (409) may be with this very job, under a code
# that differs between sites.
_UNKNOWN_OUTCOME_STATUSES = (408, 409)
# v1 gives this code for a name that is taken, but also for other failures.
_V1_FAILURE = "ModelArts.0103"


@dataclass(frozen=True)
class ErrorDetail:
    code: str
    message: str


def error_for(
    reply: Reply, about_job: ErrorTable | None, clean: Callable[[str], str]
) -> PlatformError:
    """Return the error for a reply that is not a success."""
    detail, creating = read_error_detail(reply), reply.request.creating
    message = clean(describe(reply))
    table = {**_ON_ANY_CALL, **(ON_CREATE if creating else about_job or {})}
    if detail and detail.code in table:
        return table[detail.code](message)
    if reply.status == 401:
        return TokenExpired(message)
    if reply.status == 403 and _FORBIDDEN in table:
        return table[_FORBIDDEN](message)
    from_gateway = detail is not None and detail.code.startswith("APIGW.")
    if reply.status == 404 and (from_gateway or not creating):
        error = table.get(_NOT_FOUND, Unreachable)
        return error(f"{reply.request.path[:120]}: {message}; check url and api")
    if detail is None or detail.code in _UNKNOWN_OUTCOME_CODES:
        return reply.garbled(message)
    if creating and reply.status in _UNKNOWN_OUTCOME_STATUSES:
        return reply.garbled(message)
    if from_gateway:
        return Unreachable(message)
    if creating:
        is_duplicate = detail.code == _V1_FAILURE and "is existed" in detail.message
        return NameTaken(message) if is_duplicate else reply.garbled(message)
    return PlatformError(message) if about_job else Unreachable(message)


def reports_failure(reply: Reply) -> bool:
    """Return whether the body says `is_success: false`, as v1 may even under HTTP 200."""
    return _json_object(reply).get("is_success") is False


def describe(reply: Reply) -> str:
    """Return the reply's error as text. The caller must still remove secrets from it."""
    detail = read_error_detail(reply)
    return f"{detail.code}: {detail.message}" if detail else f"HTTP {reply.status}"


def read_error_detail(reply: Reply) -> ErrorDetail | None:
    """Return the error's code and message, or None if the body has no code.

    The keys have several spellings, and may be at the top of the body or one object down.
    """
    body = _json_object(reply)
    for each in (body, *body.values()):
        if isinstance(each, dict) and (
            code := _first_value(each, "error_code", "errorCode", "code")
        ):
            message = _first_value(each, "error_msg", "error_message", "errorMsg", "message")
            return ErrorDetail(code, message or "refused")
    return None


def _json_object(reply: Reply) -> dict[str, object]:
    try:
        body = reply.json()
    except PlatformError:
        return {}
    return body if isinstance(body, dict) else {}


def _first_value(body: Mapping[str, object], *keys: str) -> str | None:
    return next((str(body[key]) for key in keys if body.get(key)), None)
