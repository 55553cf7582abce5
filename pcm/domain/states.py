"""The states of attempts and jobs. Active means not final."""

from enum import StrEnum


class AttemptState(StrEnum):
    SUBMITTING = "submitting"
    PENDING = "pending"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"
    LOST = "lost"
    REFUSED = "refused"

    @property
    def final(self) -> bool:
        return self not in _TRANSITIONS

    def may_become(self, state: "AttemptState") -> bool:
        return state in _TRANSITIONS.get(self, ())


_ENDS = {AttemptState.SUCCEEDED, AttemptState.FAILED, AttemptState.STOPPED, AttemptState.LOST}
_TRANSITIONS = {
    AttemptState.SUBMITTING: {
        AttemptState.PENDING,
        AttemptState.RUNNING,
        AttemptState.REFUSED,
        *_ENDS,
    },
    AttemptState.PENDING: {AttemptState.RUNNING, *_ENDS},
    AttemptState.RUNNING: {AttemptState.PENDING, *_ENDS},
}


class JobState(StrEnum):
    SAVED = "saved"
    QUEUED = "queued"
    SUBMITTING = "submitting"
    PENDING = "pending"
    RUNNING = "running"
    STOPPING = "stopping"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"

    @property
    def final(self) -> bool:
        return self in (JobState.SUCCEEDED, JobState.FAILED, JobState.STOPPED)
