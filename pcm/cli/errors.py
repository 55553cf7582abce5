"""Defines the exit statuses, and the errors that only the command line raises."""

from enum import IntEnum

from pcm.domain.errors import (
    DatabaseUnavailable,
    InvalidInput,
    PcmError,
    SchemaMismatch,
    StorageUnavailable,
    WaitTimeout,
)


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNAVAILABLE = 3
    # A shell reports these two for a program that was ended by SIGINT or SIGPIPE.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class Interrupted(PcmError):
    code = "interrupted"


class OutputFailed(PcmError):
    code = "output_failed"


def exit_status(error: PcmError) -> Status:
    match error:
        case InvalidInput():
            return Status.BAD_INPUT
        # This case comes first, because one kind of mismatch is also a `DatabaseUnavailable`.
        case SchemaMismatch():
            return Status.FAILED
        case DatabaseUnavailable() | StorageUnavailable() | WaitTimeout():
            return Status.UNAVAILABLE
        case Interrupted():
            return Status.INTERRUPTED
    return Status.FAILED
