"""The errors that PCM's callers see. Each has a stable `code` for JSON answers."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from pcm.domain.reasons import Objection


class PcmError(Exception):
    """The base of every error that PCM raises on purpose."""

    code: ClassVar[str] = "error"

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


class Refused(PcmError):
    """The request is well formed but cannot be granted. Nothing was changed."""

    code = "refused"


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
