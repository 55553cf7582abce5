"""Why a job waits, or why it ended. Programs may rely on the codes, but not on the messages."""

from dataclasses import dataclass
from enum import StrEnum

from pcm.domain.json_types import JsonRecord


class Code(StrEnum):
    """The stable code of a `Reason`. docs/integrating.md gives the meaning of each."""

    __json_name__ = "ReasonCode"

    # A platform could never run the job.
    NOT_A_CANDIDATE = "not_a_candidate"
    UNSUPPORTED = "unsupported"
    NO_MATCHING_SPEC = "no_matching_spec"
    REJECTED = "rejected"

    # A new job is refused for these. A job that was accepted earlier waits for an operator instead.
    NOT_ALLOWED = "not_allowed"
    OVER_LIMIT = "over_limit"

    # The job is not in the queue yet.
    SAVED = "saved"
    DEPENDENCY = "dependency"
    RESTORING = "restoring"

    # A platform cannot take the job yet.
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
    MAX_CARDS = "max_cards"
    RESERVED = "reserved"
    IN_LINE = "in_line"
    OUTRANKED = "outranked"

    # The job is with a platform.
    STAGING = "staging"
    OUTCOME_UNKNOWN = "outcome_unknown"
    PLATFORM_QUEUE = "platform_queue"
    CALL_FAILED = "call_failed"

    # The job has ended, or is ending.
    UNPLACEABLE = "unplaceable"
    JOB_FAILED = "job_failed"
    MAX_RUNTIME = "max_runtime"
    MAX_WAIT = "max_wait"
    DEPENDENCY_FAILED = "dependency_failed"
    FILES_MISSING = "files_missing"
    BUDGET_EXHAUSTED = "budget_exhausted"
    LOST = "lost"
    ABANDONED = "abandoned"
    STOPPED_BY_USER = "stopped_by_user"
    STOPPED_BY_PLATFORM = "stopped_by_platform"
    IMPORTED = "imported"

    # At any stage, PCM hit an internal error or a damaged stored value.
    INTERNAL_ERROR = "internal_error"


@dataclass(frozen=True)
class Reason(JsonRecord):
    """A code for programs, and a message for people."""

    code: Code
    message: str


@dataclass(frozen=True)
class Objection(JsonRecord):
    """Why one platform does not get the job."""

    platform: str
    code: Code
    message: str


# `pcm` exports the class under this name, because `Code` alone could mean a job's source code.
ReasonCode = Code
