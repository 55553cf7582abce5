"""Maps OpenI's HTTP statuses and error codes to PCM's errors."""

from enum import Enum, auto

from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    QueueRejected,
    Rejected,
    Unreachable,
)
from pcm.platforms.messages import Reply, Shape
from pcm.platforms.openi.payloads import Envelope
from pcm.platforms.redaction import Redactor


class AccessDenied(PlatformError):
    """The job or repository is missing or is someone else's, or else the token is not valid."""


class NotOffered(Unreachable):
    """The account has no specs for this job type on this compute source."""


class NotReady(PlatformError):
    """A service has no address yet."""


class CallType(Enum):
    """What a call is about. One code means different things on different calls."""

    ACCOUNT = auto()
    LIST = auto()
    CREATION_OPTIONS = auto()
    CREATE = auto()
    JOB = auto()
    ADDRESS = auto()


_Table = dict[int, type[PlatformError]]

# Each of these codes comes from a check that OpenI makes before it records the job. Its general
# codes, 99, 2010 and 9009, name no such check, so they are left out and mean an unknown outcome.
_ON_CREATE: _Table = {
    # In order: a limit is reached, the account has no points, it has too many notebooks, a model is
    # in use, and the account is not linked to WeChat.
    **dict.fromkeys((2004, 2006, 2023, 2044, 9002), NoCapacity),
    # A custom endpoint is named after its job, so a taken endpoint name also means that the job
    # exists.
    **dict.fromkeys((2005, 2029), NameTaken),
    # The job is at fault: a field or a right, its files, its boot file, its branch or its image.
    **dict.fromkeys((9001, 9003, 2009, 2014, 2015, 2020, 2027), Rejected),
    # Its endpoint or port.
    **dict.fromkeys((2030, 2031, 2032, 2033), Rejected),
    # Its datasets, and then its models.
    **dict.fromkeys((2007, 2013, 2022, 2037), Rejected),
    **dict.fromkeys((2008, 2025, 2026, 2038), Rejected),
    # Only this spec is at fault: it is not on offer, it may not have that many nodes, or no centre
    # has it.
    **dict.fromkeys((2003, 2016, 2024), QueueRejected),
}
# For each type of call: the codes with a known meaning, and the error for any other code.
_CODES: dict[CallType, tuple[_Table, type[PlatformError]]] = {
    CallType.ACCOUNT: ({}, Unreachable),
    CallType.LIST: ({}, Unreachable),
    CallType.CREATION_OPTIONS: (dict.fromkeys((9001, 9003), NotOffered), Unreachable),
    CallType.CREATE: (_ON_CREATE, OutcomeUnknown),
    CallType.JOB: ({2001: AccessDenied}, PlatformError),
    CallType.ADDRESS: ({2001: AccessDenied, 99: NotReady, 9009: NotReady}, PlatformError),
}


def unwrap(
    reply: Reply, data: object, shape: type[Shape], call_type: CallType, redactor: Redactor
) -> Shape:
    """Return the content of one of OpenI's own envelopes, or raise the error that it reports."""
    envelope = reply.check(Envelope, data)
    if envelope.code != 0:
        raise code_error(envelope, call_type, redactor)
    return reply.check(shape, envelope.data or {})


def code_error(envelope: Envelope, call_type: CallType, redactor: Redactor) -> PlatformError:
    """Return the error for an envelope that has an error code."""
    table, default = _CODES[call_type]
    message = redactor.clean(envelope.msg) or "refused"
    return table.get(envelope.code, default)(f"{message} (OpenI error {envelope.code})")


def status_error(reply: Reply, status: int, call_type: CallType) -> PlatformError:
    """Return the error for an HTTP status, or for the same number in a gateway's envelope."""
    if status == 401 or (status == 403 and call_type is CallType.ACCOUNT):
        return BadCredentials(f"OpenI rejected the token (HTTP {status})")
    if call_type is CallType.CREATE and status in (400, 422):
        return Rejected(f"OpenI could not accept the request (HTTP {status})")
    if call_type is CallType.CREATE and status in (403, 404):
        return AccessDenied(f"HTTP {status}")
    if call_type in (CallType.JOB, CallType.ADDRESS) and status == 403:
        return AccessDenied("HTTP 403")
    hint = "; check url and dialect" if status in (404, 405) else ""
    return reply.garbled(f"HTTP {status}{hint}")
