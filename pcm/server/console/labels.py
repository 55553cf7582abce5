"""What the console calls the members of PCM's enumerations."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from pcm.domain.catalogue.spec_search import SpecStatus
from pcm.domain.identity.principal import Role
from pcm.domain.identity.users import TokenState
from pcm.domain.kinds import Kind
from pcm.domain.monitoring.health import Condition
from pcm.domain.placement.line_up import Precedence
from pcm.domain.platforms.state import Health
from pcm.domain.reasons import Code
from pcm.domain.states import AttemptState, JobState
from pcm.server.console.languages import translatable

LABELS: Mapping[type[Enum], Mapping[Any, str]] = {
    JobState: {
        JobState.SAVED: translatable("Saved"),
        JobState.QUEUED: translatable("Queued"),
        JobState.SUBMITTING: translatable("Submitting"),
        JobState.PENDING: translatable("Pending"),
        JobState.RUNNING: translatable("Running"),
        JobState.STOPPING: translatable("Stopping"),
        JobState.SUCCEEDED: translatable("Succeeded"),
        JobState.FAILED: translatable("Failed"),
        JobState.STOPPED: translatable("Stopped"),
    },
    AttemptState: {
        AttemptState.SUBMITTING: translatable("Submitting"),
        AttemptState.PENDING: translatable("Pending"),
        AttemptState.RUNNING: translatable("Running"),
        AttemptState.SUCCEEDED: translatable("Succeeded"),
        AttemptState.FAILED: translatable("Failed"),
        AttemptState.STOPPED: translatable("Stopped"),
        AttemptState.LOST: translatable("Lost"),
        AttemptState.REFUSED: translatable("Refused"),
    },
    Kind: {
        Kind.TRAIN: translatable("Training"),
        Kind.INFERENCE: translatable("Inference"),
        Kind.BENCHMARK: translatable("Benchmark"),
        Kind.SERVICE: translatable("Service"),
        Kind.NOTEBOOK: translatable("Notebook"),
    },
    Role: {
        Role.USER: translatable("User"),
        Role.VIEWER: translatable("Viewer"),
        Role.SERVICE: translatable("Service"),
        Role.OPERATOR: translatable("Operator"),
    },
    TokenState: {
        TokenState.ACTIVE: translatable("Active"),
        TokenState.EXPIRED: translatable("Expired"),
        TokenState.REVOKED: translatable("Revoked"),
    },
    Health: {
        Health.UNKNOWN: translatable("Not known yet"),
        Health.OK: translatable("Healthy"),
        Health.UNREACHABLE: translatable("Unreachable"),
        Health.THROTTLED: translatable("Throttled"),
        Health.CREDENTIALS_REJECTED: translatable("Login refused"),
    },
    Condition: {
        Condition.OK: translatable("Healthy"),
        Condition.DOWN: translatable("Down"),
        Condition.STALLED: translatable("Stalled"),
        Condition.UNKNOWN: translatable("Not known yet"),
    },
    Precedence: {
        Precedence.PRIORITIZED: translatable("Prioritized"),
        Precedence.RESERVED: translatable("Has a reservation"),
        Precedence.AGED: translatable("Waited over a day"),
        Precedence.FAIR_SHARE: translatable("Fair share"),
    },
    SpecStatus: {
        SpecStatus.UNVERIFIED: translatable("To review"),
        SpecStatus.ON: translatable("On the shelf"),
        SpecStatus.OFF: translatable("Off the shelf"),
        SpecStatus.WITHDRAWN: translatable("Withdrawn"),
    },
    Code: {
        Code.NOT_A_CANDIDATE: translatable("Not among the job's platforms"),
        Code.UNSUPPORTED: translatable("Not supported there"),
        Code.NO_MATCHING_SPEC: translatable("No spec fits"),
        Code.REJECTED: translatable("Rejected by the platform"),
        Code.NOT_ALLOWED: translatable("Not allowed"),
        Code.OVER_LIMIT: translatable("Larger than a limit allows"),
        Code.SAVED: translatable("Waiting to be released"),
        Code.DEPENDENCY: translatable("Waiting for other jobs"),
        Code.RESTORING: translatable("The database is being restored"),
        Code.QUOTA: translatable("A quota is full"),
        Code.BUDGET: translatable("The budget is used up"),
        Code.UNPRICED: translatable("The spec has no price"),
        Code.MISSING_DATA: translatable("The data is not there yet"),
        Code.CORDONED: translatable("The platform is cordoned"),
        Code.MAX_PARALLEL: translatable("Waiting for its turn in the sweep"),
        Code.SWEEP_PAUSED: translatable("The sweep is paused"),
        Code.MOVED: translatable("Moving to another platform"),
        Code.NO_PLATFORM: translatable("No platform is registered"),
        Code.NOT_SYNCED: translatable("The specs are not known yet"),
        Code.SPEC_NOT_SHELVED: translatable("The spec is not on the shelf"),
        Code.SPEC_UNAVAILABLE: translatable("The spec is no longer offered"),
        Code.NO_WORKER: translatable("No worker serves the platform"),
        Code.PLATFORM_UNREACHABLE: translatable("The platform cannot be reached"),
        Code.PLATFORM_THROTTLED: translatable("The platform asked for a pause"),
        Code.CREDENTIALS_REJECTED: translatable("The platform refuses PCM's login"),
        Code.NO_CAPACITY: translatable("The platform is full"),
        Code.MAX_ACTIVE: translatable("The platform is at its limit of jobs"),
        Code.MAX_CARDS: translatable("Waiting for free cards"),
        Code.RESERVED: translatable("The room is kept for an earlier job"),
        Code.IN_LINE: translatable("Waiting for its turn"),
        Code.OUTRANKED: translatable("Another platform is preferred"),
        Code.STAGING: translatable("Its files are being sent"),
        Code.OUTCOME_UNKNOWN: translatable("Checking whether it was created"),
        Code.PLATFORM_QUEUE: translatable("Waiting in the platform's queue"),
        Code.CALL_FAILED: translatable("A call to the platform failed"),
        Code.UNPLACEABLE: translatable("No platform can run it"),
        Code.JOB_FAILED: translatable("The job itself failed"),
        Code.MAX_RUNTIME: translatable("It ran for too long"),
        Code.MAX_WAIT: translatable("It did not start in time"),
        Code.DEPENDENCY_FAILED: translatable("A job that it needs did not succeed"),
        Code.FILES_MISSING: translatable("Its files are missing"),
        Code.BUDGET_EXHAUSTED: translatable("The budget ran out"),
        Code.LOST: translatable("The platform no longer has it"),
        Code.ABANDONED: translatable("Given up by an operator"),
        Code.STOPPED_BY_USER: translatable("Stopped on request"),
        Code.STOPPED_BY_PLATFORM: translatable("Stopped on the platform"),
        Code.IMPORTED: translatable("Imported from an earlier system"),
        Code.INTERNAL_ERROR: translatable("PCM had an internal error"),
    },
}
