"""Updates an attempt from what its platform says. Each function returns a changed copy."""

from datetime import datetime, timedelta

from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import run_times
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.remote import Sighting
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState

_MISSES_TO_CONFIRM = 3


def after_report(attempt: AttemptRecord, sighting: Sighting, now: datetime) -> AttemptRecord:
    """Return the attempt after a status report.

    A status that the adapter does not know leaves the state as it is, except that a submitting
    attempt becomes pending, since the job evidently exists.
    """
    state = sighting.state or attempt.state
    if state is AttemptState.SUBMITTING:
        state = AttemptState.PENDING
    attempt = copy_with(
        attempt,
        remote_id=sighting.id,
        remote_state=sighting.word,
        doubt_until=None,
        resend=False,
        misses=0,
    )
    if state.final:
        return copy_with(_ended_as_reported(attempt, state, sighting, now), seen_at=now)
    start = run_times.start_of(attempt, sighting, now, running=state is AttemptState.RUNNING)
    waiting = sighting.message if state is AttemptState.PENDING else None
    return copy_with(
        attempt,
        state=state,
        started_at=start.at,
        estimated=start.estimated,
        reason=Reason(Code.PLATFORM_QUEUE, f"{attempt.platform}: {waiting}") if waiting else None,
        endpoint=attempt.endpoint or (sighting.endpoint if state is AttemptState.RUNNING else None),
        seen_at=now,
    )


def after_create(attempt: AttemptRecord, reply: Sighting, now: datetime) -> AttemptRecord:
    """Return the attempt after the reply to its create.

    This is like `after_report`, but a pending job does not count as seen, because the reply does
    not show that the job can be looked up yet.
    """
    attempt = after_report(attempt, reply, now)
    return copy_with(attempt, seen_at=None) if attempt.state is AttemptState.PENDING else attempt


def after_not_found(
    attempt: AttemptRecord, now: datetime, grace: timedelta, memory: timedelta | None = None
) -> AttemptRecord:
    """Return the attempt after the platform has said definitely that there is no such job.

    The answer is believed only the third time in a row. A platform can be slow to show a new job,
    so a job that has never been seen is also given until `grace` after its create was sent.

    Once the answer is believed, the attempt is stopped if PCM had sent a stop, and otherwise lost.
    `memory` is how long the platform remembers ended jobs. A job that has not been seen for that
    long is lost even after a stop, because it may have ended by itself first.
    """
    attempt = copy_with(attempt, misses=attempt.misses + 1)
    too_soon = attempt.seen_at is None and now < attempt.by_name().sent_at + grace
    if too_soon or attempt.misses < _MISSES_TO_CONFIRM:
        return attempt
    unseen = now - (attempt.seen_at or attempt.by_name().sent_at)
    if attempt.stop_sent and (memory is None or unseen < memory):
        return ended(attempt, AttemptState.STOPPED, None, now)
    reason = Reason(Code.LOST, f"{attempt.platform} no longer has the job; its outcome is unknown")
    return ended(attempt, AttemptState.LOST, reason, now)


def ended(
    attempt: AttemptRecord, state: AttemptState, reason: Reason | None, now: datetime
) -> AttemptRecord:
    """Return the attempt in a final state, with the run time that PCM observed."""
    return copy_with(
        attempt,
        state=state,
        reason=reason,
        ended_at=now,
        run_time=run_times.observed_run_time(attempt),
        estimated=attempt.started_at is not None,
        endpoint=None,
        move_at=None,
        doubt_until=None,
        resend=False,
        listed=False,
        trouble=None,
        due_at=None,
        lease=None,
    )


def duplicate_rank(sighting: Sighting) -> tuple[bool, bool, bool]:
    """Return a sort key for duplicate remote jobs that puts the one to keep first.

    The order is: succeeded, running, any other that has not ended, and then the rest.
    """
    state = sighting.state
    return (state is not AttemptState.SUCCEEDED, state is not AttemptState.RUNNING, sighting.over)


def _ended_as_reported(
    attempt: AttemptRecord, state: AttemptState, sighting: Sighting, now: datetime
) -> AttemptRecord:
    final = ended(attempt, state, _end_reason(attempt, state, sighting), now)
    run = run_times.ended_run(attempt, sighting, now)
    collect = attempt.collect or sighting.has_outputs
    return copy_with(final, exit_code=sighting.exit_code, collect=collect, **run._asdict())


def _end_reason(attempt: AttemptRecord, state: AttemptState, sighting: Sighting) -> Reason | None:
    exit_code = f"exit code {sighting.exit_code}" if sighting.exit_code else None
    detail = f": {words}" if (words := sighting.message or exit_code) else ""
    if state is AttemptState.FAILED:
        return Reason(Code.JOB_FAILED, f"failed on {attempt.platform}{detail}")
    if state is AttemptState.STOPPED and not attempt.stopping:
        return Reason(Code.STOPPED_BY_PLATFORM, f"stopped by {attempt.platform}{detail}")
    return None
