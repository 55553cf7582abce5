"""A job's state, as one function of its attempts and of the request to end it."""

from collections.abc import Sequence
from dataclasses import dataclass

from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState, JobState

_STOPS = (Code.STOPPED_BY_USER, Code.STOPPED_BY_PLATFORM)
_FURTHEST_FIRST = (AttemptState.RUNNING, AttemptState.PENDING, AttemptState.SUBMITTING)


@dataclass(frozen=True)
class DerivedState:
    state: JobState
    reason: Reason | None = None
    halt: Reason | None = None
    unplaced: tuple[int, ...] = ()
    """The replicas that need a new attempt."""


def derive_state(job: JobRecord, attempts: Sequence[AttemptRecord]) -> DerivedState:
    """`attempts` are in the order in which each replica made them."""
    latest = {attempt.replica: attempt for attempt in attempts}
    states = [attempt.state for attempt in latest.values()]
    if states.count(AttemptState.SUCCEEDED) == job.replicas:
        return DerivedState(JobState.SUCCEEDED, halt=job.halt)

    live = [attempt for attempt in latest.values() if attempt.active]
    fatal = [attempt for attempt in latest.values() if _is_fatal(attempt, attempts, job.retries)]
    if halt := job.halt or (fatal[0].reason if fatal else None):
        if live:
            return DerivedState(JobState.STOPPING, halt, halt)
        # Nobody saw a lost attempt end, so its job is never called stopped.
        lost = [attempt.reason for attempt in fatal if attempt.state is AttemptState.LOST]
        reason = (lost[0] if lost else None) or halt
        return DerivedState(
            JobState.STOPPED if reason.code in _STOPS else JobState.FAILED, reason, halt
        )

    # After a restore, a saved job may have attempts that its lost release led to.
    if job.saved and not live:
        return DerivedState(JobState.SAVED, Reason(Code.SAVED, "saved until it is released"))
    if job.blockers:
        message = f"waiting for {job.blockers} of the jobs in its `after` list to succeed"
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
    furthest = min(live, key=lambda attempt: _FURTHEST_FIRST.index(attempt.state))
    return DerivedState(JobState(furthest.state), furthest.reason, unplaced=unplaced)


def _is_fatal(attempt: AttemptRecord, attempts: Sequence[AttemptRecord], retries: int) -> bool:
    if attempt.state is AttemptState.FAILED:
        failed = [a for a in attempts if a.replica == attempt.replica and a.state is attempt.state]
        return len(failed) > retries
    if attempt.state is AttemptState.STOPPED:
        return attempt.moving is None
    return attempt.state is AttemptState.LOST
