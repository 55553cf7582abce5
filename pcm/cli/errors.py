"""Exit statuses, and the errors that only the command line has."""

from enum import IntEnum

from pcm.domain.errors import DatabaseUnavailable, InvalidInput, PcmError, WaitTimeout


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNAVAILABLE = 3
    # What a shell reports for a program that SIGINT or SIGPIPE ended.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class Interrupted(PcmError):
    code = "interrupted"


class OutputFailed(PcmError):
    code = "output_failed"


def status_of(error: PcmError) -> Status:
    match error:
        case InvalidInput():
            return Status.BAD_INPUT
        case DatabaseUnavailable() | WaitTimeout():
            return Status.UNAVAILABLE
        case Interrupted():
            return Status.INTERRUPTED
    return Status.FAILED
