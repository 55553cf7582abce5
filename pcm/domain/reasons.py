"""Why a job waits, or why it ended. Programs may rely on the codes, but not on the messages."""

from dataclasses import dataclass
from enum import StrEnum


class Code(StrEnum):
    # A platform could never run the job.
    NOT_A_CANDIDATE = "not_a_candidate"
    UNSUPPORTED = "unsupported"
    NO_MATCHING_SPEC = "no_matching_spec"
    REJECTED = "rejected"

    # It is refused at submit. A job that was accepted earlier waits for an operator instead.
    NOT_ALLOWED = "not_allowed"
    OVER_LIMIT = "over_limit"

    # It is not in the queue yet.
    SAVED = "saved"
    DEPENDENCY = "dependency"
    RESTORING = "restoring"

    # A platform cannot take it yet.
    QUOTA = "quota"
    BUDGET = "budget"
    UNPRICED = "unpriced"
    MISSING_DATA = "missing_data"
    CORDONED = "cordoned"
    MAX_PARALLEL = "max_parallel"
    SWEEP_PAUSED = "sweep_paused"
    MOVED = "moved"
    NO_PLATFORM = "no_platform"
    NOT_SYNCED = "not_synced"
    SPEC_NOT_SHELVED = "spec_not_shelved"
    SPEC_UNAVAILABLE = "spec_unavailable"
    NO_WORKER = "no_worker"
    PLATFORM_UNREACHABLE = "platform_unreachable"
    PLATFORM_THROTTLED = "platform_throttled"
    CREDENTIALS_REJECTED = "credentials_rejected"
    NO_CAPACITY = "no_capacity"
    MAX_ACTIVE = "max_active"
    IN_LINE = "in_line"
    OUTRANKED = "outranked"

    # It is with a platform.
    OUTCOME_UNKNOWN = "outcome_unknown"
    PLATFORM_QUEUE = "platform_queue"
    CALL_FAILED = "call_failed"

    # It ended, or is ending.
    UNPLACEABLE = "unplaceable"
    JOB_FAILED = "job_failed"
    MAX_RUNTIME = "max_runtime"
    MAX_WAIT = "max_wait"
    DEPENDENCY_FAILED = "dependency_failed"
    BUDGET_EXHAUSTED = "budget_exhausted"
    LOST = "lost"
    ABANDONED = "abandoned"
    STOPPED_BY_USER = "stopped_by_user"
    STOPPED_BY_PLATFORM = "stopped_by_platform"
    IMPORTED = "imported"

    # At any stage: a fault in PCM, or in what is stored.
    INTERNAL_ERROR = "internal_error"


@dataclass(frozen=True)
class Reason:
    code: Code
    message: str

    def to_json(self) -> dict[str, str]:
        return {"code": self.code.value, "message": self.message}


# Its public name: outside this module's context, `Code` could as well be a job's.
ReasonCode = Code
