"""The states of attempts and jobs. An attempt or a job is *active* until its state is final."""

from enum import StrEnum


class AttemptState(StrEnum):
    SUBMITTING = "submitting"
    """The attempt is placed, and its remote job is not yet known to exist."""
    PENDING = "pending"
    """The remote job is waiting in the platform's own queue."""
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"
    LOST = "lost"
    """Nobody saw how the remote job ended. It may have succeeded, so it is not retried."""
    REFUSED = "refused"
    """The attempt ended without creating a remote job."""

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
    """The job was submitted with `hold: true`, and is waiting to be released."""
    QUEUED = "queued"
    """The job is waiting in PCM, for a platform or for the jobs that it depends on."""
    SUBMITTING = "submitting"
    PENDING = "pending"
    """The job is waiting in a platform's own queue."""
    RUNNING = "running"
    STOPPING = "stopping"
    """The job must end, and PCM is waiting for its attempts to end."""
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"

    @property
    def final(self) -> bool:
        return self in (JobState.SUCCEEDED, JobState.FAILED, JobState.STOPPED)
