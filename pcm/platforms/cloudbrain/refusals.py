"""Says what CloudBrain's error codes mean when they answer a create."""

from collections.abc import Iterable

from pcm.platforms.errors import (
    CodedError,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    QueueRejected,
    Rejected,
    Unreachable,
)

MISSING_PARAMETER, INVALID_PARAMETER = "S201", "S202"
NOT_FOUND, FORBIDDEN = "S400", "S402"
ALREADY_STOPPED = OVERLOADED = "S410"

# For a job that is too large, the message is nothing but the keys that are over their limits.
_SIZE_KEYS = frozenset({"cpuNumber", "gpuNumber", "memoryMB", "shmMB", "taskNumber"})
# These two faults come before any call is handled, and say nothing about the job.
_SERVER_FAULTS = {NOT_FOUND: "Path not found", FORBIDDEN: "handle user policy error"}


def error_for_create(error: CodedError, limit_words: Iterable[str]) -> PlatformError:
    """Return the error for a refused create.

    CloudBrain writes a job's record before it asks the cluster, so an error can leave a job behind.
    Only the codes of the checks that come first prove that nothing was created.
    """
    code, message = str(error.code), str(error)
    if code in _SERVER_FAULTS and _SERVER_FAULTS[code] in message:
        return Unreachable(message)
    if code == OVERLOADED:
        return NoCapacity(message)
    if code == INVALID_PARAMETER:
        if _SIZE_KEYS.issuperset(message.partition(" (")[0].split(",")):
            return QueueRejected(f"the spec is more than one job may have: {message}")
        if any(word.casefold() in message.casefold() for word in limit_words):
            return NoCapacity(message)
        if "gpuType" in message:
            return QueueRejected(message)
    if code in (MISSING_PARAMETER, INVALID_PARAMETER, FORBIDDEN):
        return Rejected(message)
    return OutcomeUnknown(message)
