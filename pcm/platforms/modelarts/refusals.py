"""What ModelArts's errors mean."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    NoSuchJob,
    PlatformError,
    Rejected,
    Throttled,
    Unreachable,
)
from pcm.platforms.login import TokenExpired
from pcm.platforms.messages import Reply


class WrongState(PlatformError):
    """The job has ended, or is busy starting or stopping."""


class NoLog(PlatformError):
    """The log is not written yet, or has been cleared."""


class NoRoute(Unreachable):
    """The site does not serve this path."""


Meanings = Mapping[str, type[PlatformError]]

ABOUT_V2_JOB: Meanings = {
    "ModelArts.2775": NoSuchJob,
    "ModelArts.2796": WrongState,
    **dict.fromkeys(("ModelArts.2776", "ModelArts.2818", "ModelArts.2819"), NoLog),
}
_NOT_FOUND = "HTTP 404"
ABOUT_V2_LOG: Meanings = {**ABOUT_V2_JOB, _NOT_FOUND: NoRoute}
# Elsewhere 0102 means an unknown workspace.
ABOUT_V1_JOB: Meanings = {**ABOUT_V2_JOB, "ModelArts.0102": NoSuchJob}
ABOUT_NOTEBOOK: Meanings = {
    "ModelArts.6309": NoSuchJob,
    "ModelArts.6404": NoSuchJob,
    "ModelArts.6357": WrongState,
}
_ON_CREATE: Meanings = {
    "ModelArts.2751": NameTaken,
    "ModelArts.0118": NoCapacity,
    "ModelArts.2815": NoCapacity,
}
_ANYWHERE: Meanings = {
    **dict.fromkeys(("APIGW.0301", "APIGW.0307"), TokenExpired),
    **dict.fromkeys(("ModelArts.0202", "ModelArts.0203"), TokenExpired),
    **dict.fromkeys(("ModelArts.2784", "ModelArts.6401"), TokenExpired),
    **dict.fromkeys(("ModelArts.2785", "ModelArts.2786"), BadCredentials),
    **dict.fromkeys(("ModelArts.2799", "APIGW.0308"), Throttled),
}
_UNSETTLED = ("ModelArts.0010", "APIGW.0201")
# A time-out, and a conflict, which may be with the job itself: codes differ between sites.
_UNSETTLED_STATUSES = (408, 409)


@dataclass(frozen=True)
class Refusal:
    code: str
    message: str


def error_for(
    reply: Reply, about_job: Meanings | None, clean: Callable[[str], str]
) -> PlatformError:
    """The error for a reply that is not a success."""
    refusal, creating = read_refusal(reply), reply.request.creating
    words = clean(describe(reply))
    meanings = {**_ANYWHERE, **(_ON_CREATE if creating else about_job or {})}
    if refusal and refusal.code in meanings:
        return meanings[refusal.code](words)
    if reply.status == 401:
        return TokenExpired(words)
    from_gateway = refusal is not None and refusal.code.startswith("APIGW.")
    if reply.status == 404 and (from_gateway or not creating):
        error = meanings.get(_NOT_FOUND, Unreachable)
        return error(f"{reply.request.path[:120]}: {words}; check url and api")
    if refusal is None or refusal.code in _UNSETTLED:
        return reply.garbled(words)
    if creating and reply.status in _UNSETTLED_STATUSES:
        return reply.garbled(words)
    if from_gateway:
        return Unreachable(words)
    if creating:
        # Anyone else's code is that of a proxy, which may have passed the request on.
        return Rejected(words) if refusal.code.startswith("ModelArts.") else reply.garbled(words)
    return PlatformError(words) if about_job else Unreachable(words)


def is_soft_refusal(reply: Reply) -> bool:
    return _object(reply).get("is_success") is False


def describe(reply: Reply) -> str:
    """The platform's words, which have yet to be cleaned."""
    refusal = read_refusal(reply)
    return f"{refusal.code}: {refusal.message}" if refusal else f"HTTP {reply.status}"


def read_refusal(reply: Reply) -> Refusal | None:
    """The error in any of its spellings, at the top of the body or one object down."""
    body = _object(reply)
    for each in (body, *body.values()):
        if isinstance(each, dict) and (code := _first(each, "error_code", "errorCode", "code")):
            message = _first(each, "error_msg", "error_message", "errorMsg", "message")
            return Refusal(code, message or "refused")
    return None


def _object(reply: Reply) -> dict[str, object]:
    try:
        body = json.loads(reply.body)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _first(body: Mapping[str, object], *keys: str) -> str | None:
    return next((str(body[key]) for key in keys if body.get(key)), None)
