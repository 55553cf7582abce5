"""The errors that PCM's callers see. Each has a stable `code` for JSON answers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Self

from pcm.domain.identity.token_text import without_tokens
from pcm.domain.json_types import decode
from pcm.domain.reasons import Objection


class PcmError(Exception):
    """The base of every error that PCM raises on purpose."""

    code: ClassVar[str] = "error"

    def __init__(self, *args: object) -> None:
        # A message may quote what somebody typed, and people paste tokens in the wrong places.
        super().__init__(*(without_tokens(x) if isinstance(x, str) else x for x in args))

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {"error": {"code": self.code, "message": str(self)}}

    def prefixed(self, context: str) -> Self:
        """Return a copy of the error whose message begins with `context`."""
        error = type(self)(f"{context}: {self}")
        vars(error).update(vars(self))
        return error


class InvalidInput(PcmError):
    """A job document, a configuration or an argument is malformed."""

    code = "invalid_input"

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        self.field = field
        """The field or argument at fault, such as `resources.cards`, if the error is about one."""

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {"error": super().to_json()["error"] | ({"field": self.field} if self.field else {})}


class TooLarge(InvalidInput):
    """A request's body is larger than the server accepts."""

    code = "too_large"


class Unauthorized(PcmError):
    """The server was given no token, or one that is unknown, expired or revoked."""

    code = "unauthorized"


class Refused(PcmError):
    """The request is well formed but cannot be granted. Nothing was changed."""

    code = "refused"


class Forbidden(Refused):
    """The caller's role does not allow this."""

    code = "forbidden"


class KeyConflict(Refused):
    """The user already has a different job under this key."""

    code = "key_conflict"


class Unplaceable(Refused):
    """No candidate platform could ever run this job."""

    code = "unplaceable"

    def __init__(self, *args: object, objections: Iterable[Objection] = ()) -> None:
        super().__init__(*args)
        self.objections = tuple(objections)
        """Each candidate platform's objection, with its code."""

    def to_json(self) -> dict[str, dict[str, Any]]:
        objections = [each.to_json() for each in self.objections]
        return {"error": super().to_json()["error"] | {"objections": objections}}


class NotFound(PcmError):
    """There is no job, spec or platform with this id."""

    code = "not_found"


class DatabaseUnavailable(PcmError):
    """The database cannot be reached. A request with a `key` is safe to repeat."""

    code = "database_unavailable"


class ServerUnavailable(DatabaseUnavailable):
    """The server cannot be reached. Whatever outlasts an outage of the database outlasts this."""

    code = "server_unavailable"


class RateLimited(ServerUnavailable):
    """The caller has made too many requests, or has too many open. Nothing was changed."""

    code = "rate_limited"


class StorageUnavailable(PcmError):
    """The storage of snapshots and outputs cannot be reached, or is full."""

    code = "storage_unavailable"


class DownloadFailed(PcmError):
    """A downloaded file cannot be written to its folder, or is not what it should be."""

    code = "download_failed"


class SchemaMismatch(PcmError):
    """The database's schema is missing, or older or newer than this program's."""

    code = "schema_mismatch"


class WorkersFailed(PcmError):
    """The worker process did not start, or exited when it had not been told to."""

    code = "workers_failed"


class WaitTimeout(PcmError, TimeoutError):
    """The wait ran out of time. The work that was being waited for goes on."""

    code = "timeout"


class Unexpected(PcmError):
    """PCM failed because of an internal error."""

    code = "unexpected"


def with_job_number(error: PcmError, number: int, count: int) -> PcmError:
    """Return the error prefixed with "job N of M", or unchanged if there is only one job."""
    return error.prefixed(f"job {number} of {count}") if count > 1 else error


def from_json(answer: Mapping[str, Any]) -> PcmError:
    """Rebuild an error from its `to_json`. A code that this program lacks gives a `PcmError`."""
    details = answer["error"]
    error = next((x for x in _kinds_of(PcmError) if x.code == details["code"]), PcmError)
    rebuilt = error(details["message"])
    if isinstance(rebuilt, InvalidInput):
        rebuilt.field = details.get("field")
    if isinstance(rebuilt, Unplaceable):
        rebuilt.objections = tuple(decode(list[Objection], details["objections"]))
    return rebuilt


def _kinds_of(base: type[PcmError]) -> Iterator[type[PcmError]]:
    """Yield this module's errors that derive from `base`, and `base` itself."""
    yield base
    for each in base.__subclasses__():
        if each.__module__ == __name__:
            yield from _kinds_of(each)
