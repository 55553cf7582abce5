"""Maps the subcodes of Octopus's errors to PCM's errors."""

from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    QueueRejected,
    Rejected,
    Unreachable,
)
from pcm.platforms.login import TokenExpired


class AlreadyEnded(PlatformError):
    """A stop came after the job's end."""


class AlreadyExists(PlatformError):
    """The account has an algorithm or a dataset of this name."""


class NoSuchRecord(PlatformError):
    """An algorithm, a dataset or a model has been deleted."""


class UploadClosed(PlatformError):
    """A step of an upload is out of turn, as when another call has already confirmed it."""


_Table = dict[int, type[PlatformError]]

# 10003 means a user name or password of the wrong form.
ON_LOGIN: _Table = dict.fromkeys((10003, 16002, 16009), BadCredentials)

_ALWAYS: _Table = {
    **dict.fromkeys((16004, 16007, 16010), TokenExpired),
    **dict.fromkeys((16002, 16005), BadCredentials),
}
# 16001 means a missing token. On a call about one job it means instead that the job is another
# user's, so it is not in `_ON_JOB`.
_ON_ACCOUNT: _Table = {**_ALWAYS, 16001: BadCredentials}
_ON_JOB: _Table = {**_ALWAYS, 10054: NoSuchJob, 14001: AlreadyEnded, 15007: AlreadyEnded}
_ON_FILES: _Table = {
    **_ON_ACCOUNT,
    **dict.fromkeys((12004, 19004), AlreadyExists),
    **dict.fromkeys((12007, 12008, 19001, 19005), UploadClosed),
    10054: NoSuchRecord,
}
# Each of these subcodes is from a check that Octopus makes before it sends the job to Kubernetes.
# Any other means an unknown outcome. That includes 25002, 10057, 10070 and 10072, which come later,
# and 10001, which Octopus gives for any error that has no subcode.
_ON_CREATE: _Table = {
    **_ON_ACCOUNT,
    **dict.fromkeys((14004, 15006), NoCapacity),
    **dict.fromkeys((14008, 15011), NameTaken),
    # The pool is not the user's, or not the workspace's.
    **dict.fromkeys((14013, 15023, 25006), QueueRejected),
    # A field is invalid, or names something that does not exist.
    **dict.fromkeys((10003, 10024, 10054, 11014, 13004), Rejected),
    # A train job's image, dataset or algorithm is forbidden or not ready, or its roles or mounts
    # are not allowed.
    **dict.fromkeys((15001, 15002, 15003, 15008, 15009, 15022, 15024), Rejected),
    # The same for a notebook, and a spec that cannot be parsed.
    **dict.fromkeys((14002, 14003, 14006, 14007, 14009, 14010, 14014, 14005), Rejected),
    # A deployment's framework is not served, or its model is missing, forbidden or not ready.
    **dict.fromkeys((25001, 25005, 18004), Rejected),
    # Octopus could not read its own database.
    **dict.fromkeys((10051, 10052, 10053, 11012), Unreachable),
}


def error_for(
    subcode: int, *, creating: bool, about_job: bool, about_files: bool = False
) -> type[PlatformError]:
    if creating:
        return _ON_CREATE.get(subcode, OutcomeUnknown)
    if about_files:
        return _ON_FILES.get(subcode, PlatformError)
    if about_job:
        return _ON_JOB.get(subcode, PlatformError)
    return _ON_ACCOUNT.get(subcode, Unreachable)
