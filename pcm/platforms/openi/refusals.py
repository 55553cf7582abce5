"""What OpenI's HTTP statuses and error codes mean."""

from enum import Enum, auto

from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
)
from pcm.platforms.messages import Reply, Shape
from pcm.platforms.openi.payloads import Envelope
from pcm.platforms.redaction import Redactor


class Denied(PlatformError):
    """The job or the repository is missing or someone else's, unless the token is at fault."""


class NotOffered(Unreachable):
    """The account has nothing of this type on this compute source."""


class NotReady(PlatformError):
    """A service has no address yet."""


class Topic(Enum):
    """What a call is about. One code means different things on different calls."""

    ACCOUNT = auto()
    LIST = auto()
    TERMS = auto()
    CREATE = auto()
    JOB = auto()
    ADDRESS = auto()


_Table = dict[int, type[PlatformError]]

# 99, 2010 and 9009 are left out: each can also come after the job has been recorded.
_ON_CREATE: _Table = {
    # A full limit, no points, too many notebooks, a model in use, no WeChat binding.
    **dict.fromkeys((2004, 2006, 2023, 2044, 9002), NoCapacity),
    # A custom endpoint is named after its job.
    **dict.fromkeys((2005, 2029), NameTaken),
    **dict.fromkeys((9001, 9003, 2003, 2014, 2015, 2016, 2020, 2024, 2027), Rejected),
    **dict.fromkeys((2030, 2031, 2032, 2033), Rejected),
    **dict.fromkeys((2007, 2013, 2022, 2037, 2008, 2026, 2025, 2038), Rejected),
}
_CODES: dict[Topic, tuple[_Table, type[PlatformError]]] = {
    Topic.ACCOUNT: ({}, Unreachable),
    Topic.LIST: ({}, Unreachable),
    Topic.TERMS: (dict.fromkeys((9001, 9003), NotOffered), Unreachable),
    Topic.CREATE: (_ON_CREATE, OutcomeUnknown),
    Topic.JOB: ({2001: Denied}, PlatformError),
    Topic.ADDRESS: ({2001: Denied, 99: NotReady, 9009: NotReady}, PlatformError),
}


def opened(
    reply: Reply, data: object, shape: type[Shape], topic: Topic, redactor: Redactor
) -> Shape:
    """The content of one of OpenI's own envelopes."""
    envelope = reply.check(Envelope, data)
    if envelope.code != 0:
        raise code_error(envelope, topic, redactor)
    return reply.check(shape, envelope.data or {})


def code_error(envelope: Envelope, topic: Topic, redactor: Redactor) -> PlatformError:
    table, default = _CODES[topic]
    words = redactor.clean(envelope.msg) or "refused"
    return table.get(envelope.code, default)(f"{words} (OpenI error {envelope.code})")


def status_error(reply: Reply, status: int, topic: Topic) -> PlatformError:
    if status == 401 or (status == 403 and topic is Topic.ACCOUNT):
        return BadCredentials(f"OpenI rejected the token (HTTP {status})")
    if topic is Topic.CREATE and status in (400, 422):
        return Rejected(f"OpenI could not accept the request (HTTP {status})")
    if topic is Topic.CREATE and status in (403, 404):
        return Denied(f"HTTP {status}")
    if topic in (Topic.JOB, Topic.ADDRESS) and status == 403:
        return Denied("HTTP 403")
    hint = "; check url and dialect" if status in (404, 405) else ""
    return reply.garbled(f"HTTP {status}{hint}")
