"""Derives a job's state from its attempts and from any request to end it."""

from collections.abc import Sequence
from dataclasses import dataclass

from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState

_STOP_CODES = (Code.STOPPED_BY_USER, Code.STOPPED_BY_PLATFORM)
_MOST_ADVANCED_FIRST = (AttemptState.RUNNING, AttemptState.PENDING, AttemptState.SUBMITTING)


@dataclass(frozen=True)
class DerivedState:
    state: JobState
    reason: Reason | None = None
    halt: Reason | None = None
    """Why the job must end, if it must. The caller then stops the job's active attempts."""
    unplaced: tuple[int, ...] = ()
    """The numbers of the replicas that need a new attempt."""


def derive_state(job: JobRecord, attempts: Sequence[AttemptRecord]) -> DerivedState:
    """Return the job's state. Each replica's `attempts` must be in order, the oldest first."""
    latest = {attempt.replica: attempt for attempt in attempts}
    states = [attempt.state for attempt in latest.values()]
    if states.count(AttemptState.SUCCEEDED) == job.replicas:
        return DerivedState(JobState.SUCCEEDED, halt=job.halt)

    live = [attempt for attempt in latest.values() if attempt.active]
    fatal = [
        attempt for attempt in latest.values() if _ends_the_job(attempt, attempts, job.retries)
    ]
    if halt := job.halt or (fatal[0].reason if fatal else None):
        if live:
            return DerivedState(JobState.STOPPING, halt, halt)
        # Nobody saw a lost attempt end, so its job is failed and not stopped, even after a stop.
        lost = [attempt.reason for attempt in fatal if attempt.state is AttemptState.LOST]
        reason = (lost[0] if lost else None) or halt
        return DerivedState(
            JobState.STOPPED if reason.code in _STOP_CODES else JobState.FAILED, reason, halt
        )

    # A saved job can have active attempts after a restore, if it was released after the backup.
    if job.saved and not live:
        return DerivedState(JobState.SAVED, Reason(Code.SAVED, "saved until it is released"))
    if job.blockers:
        message = f"waiting for {job.blockers} of the jobs in its `after` or `inputs` to succeed"
        return DerivedState(JobState.QUEUED, Reason(Code.DEPENDENCY, message))
    unplaced = tuple(
        replica
        for replica in range(0 if job.saved else job.replicas)
        if replica not in latest
        or not (latest[replica].active or latest[replica].state is AttemptState.SUCCEEDED)
    )
    if not live:
        last = latest.get(unplaced[0])
        return DerivedState(JobState.QUEUED, last.reason if last else None, unplaced=unplaced)
    most_advanced = min(live, key=lambda attempt: _MOST_ADVANCED_FIRST.index(attempt.state))
    return DerivedState(JobState(most_advanced.state), most_advanced.reason, unplaced=unplaced)


def _ends_the_job(attempt: AttemptRecord, attempts: Sequence[AttemptRecord], retries: int) -> bool:
    """Return whether a replica's latest attempt ended in a way that allows no further attempt.

    That is so if it failed with no retries left, was stopped other than for a move, or was lost.
    """
    if attempt.state is AttemptState.FAILED:
        failed = [
            each
            for each in attempts
            if each.replica == attempt.replica and each.state is AttemptState.FAILED
        ]
        return len(failed) > retries
    if attempt.state is AttemptState.STOPPED:
        return attempt.moving is None
    return attempt.state is AttemptState.LOST
