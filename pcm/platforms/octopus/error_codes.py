"""Maps the subcodes of Octopus's errors to PCM's errors."""

from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
)
from pcm.platforms.login import TokenExpired


class AlreadyEnded(PlatformError):
    """A stop came after the job's end."""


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
_ON_CREATE: _Table = {
    **_ON_ACCOUNT,
    **dict.fromkeys((14004, 15006), NoCapacity),
    **dict.fromkeys((14008, 15011), NameTaken),
    **dict.fromkeys((10003, 10024, 10054, 11014, 13004), Rejected),
    **dict.fromkeys((15001, 15002, 15003, 15008, 15009, 15022, 15023, 15024), Rejected),
    **dict.fromkeys((14013, 25001, 25002, 25006), Rejected),
}


def error_for(subcode: int, *, creating: bool, about_job: bool) -> type[PlatformError]:
    if creating:
        return _ON_CREATE.get(subcode, OutcomeUnknown)
    if about_job:
        return _ON_JOB.get(subcode, PlatformError)
    return _ON_ACCOUNT.get(subcode, Unreachable)
