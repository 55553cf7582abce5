"""The errors that an adapter may raise. The services decide what each one means for a job.

Where a class says "nothing was created", PCM believes it and may run the job on another platform.
`Adapter.create` must have proof before it raises one of those.
"""

import errno

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
"""The numbers of the `OSError`s that mean `NoCapacity` when a job is to be created."""


class PlatformError(Exception):
    """A call failed for a reason that concerns one job and fits no subclass.

    From `create`, this and any exception from outside this module count as `OutcomeUnknown`.
    """


class CodedError(PlatformError):
    """The platform answered with an error code, whose meaning depends on the call."""

    def __init__(self, message: str, code: int | str) -> None:
        super().__init__(message)
        self.code = code


class Rejected(PlatformError):
    """This job cannot run here as written. Nothing was created."""


class QueueRejected(Rejected):
    """The spec's queue will never take this job, but another queue may. Nothing was created."""


class NotSetUp(Rejected):
    """A mount or a setting is missing. Once it is there, outputs can be asked for again."""


class NoCapacity(PlatformError):
    """A limit is full or the balance is empty. Nothing was created."""


class QueueFull(NoCapacity):
    """The spec's queue is full or closed for now, but others may not be. Nothing was created."""


class NameTaken(PlatformError):
    """A job of this name exists: an earlier create got through."""


class OutcomeUnknown(PlatformError):
    """A create may have got through."""


class NoSuchJob(PlatformError):
    """The platform says definitely that it has no such job."""


class NotReady(PlatformError):
    """The platform is still unpacking or moving files. Waiting for that uses up no tries."""


class Unavailable(PlatformError):
    """The platform cannot be used now. Nothing was created."""


class Unreachable(Unavailable):
    """The platform gave no answer, or none that made sense."""


class BadCredentials(Unavailable):
    """The secret is missing, or the platform rejected it."""


class Throttled(Unavailable):
    """The platform asked for a pause, of `retry_after` seconds if it said how long."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
