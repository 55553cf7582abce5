"""Says how a job is doing, and stands in for a supervisor that has died."""

import time
from datetime import UTC, datetime, timedelta

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.errors import PlatformError
from pcm.platforms.local.processes import Session
from pcm.platforms.local.state import JobFolder, Outcome, Record


def follow(job: JobFolder, host: str, stop_grace: timedelta) -> Sighting | None:
    """The job as it is now, or None if it has no state."""
    record = job.record()
    if record is None:
        return None
    # In this order, since a supervisor records the outcome before it lets go of the lock.
    supervised = job.supervised()
    if outcome := job.outcome():
        return _ended(job, record, outcome)
    if supervised:
        return _running(job, record, "stopping" if job.stop_requested() else "running")

    require_host(record.host, host)
    session = job.session()
    if session and session.runs_job(job.name):
        if job.stop_requested():
            _press_stop(job, session, stop_grace)
        return _running(job, record, "unsupervised", "the job is running, but its supervisor died")
    if job.terminated_at() is None:
        outcome = Outcome("failed", "the job's supervisor died, so the exit code is unknown")
    else:
        outcome = Outcome("stopped")
    job.end(outcome)
    return _ended(job, record, outcome)


def require_host(wanted: str, host: str) -> None:
    """What is missing on one host may be alive and well on another."""
    if wanted != host:
        raise PlatformError(f"the job belongs to the host {wanted}, and this worker is on {host}")


def _press_stop(job: JobFolder, session: Session, grace: timedelta) -> None:
    since = job.terminated_at()
    if since is None:
        job.note_terminated()
        session.terminate()
    elif time.time() - since >= grace.total_seconds():
        session.kill()


def _running(job: JobFolder, record: Record, word: str, message: str | None = None) -> Sighting:
    return Sighting(
        id=job.name,
        name=job.name,
        kind=Kind(record.kind),
        state=AttemptState.RUNNING,
        word=word,
        message=message,
        started_at=datetime.fromtimestamp(record.started_at, UTC),
    )


def _ended(job: JobFolder, record: Record, outcome: Outcome) -> Sighting:
    end = outcome.ended_at
    return Sighting(
        id=job.name,
        name=job.name,
        kind=Kind(record.kind),
        state=AttemptState(outcome.state),
        word=outcome.state,
        message=outcome.message,
        started_at=datetime.fromtimestamp(record.started_at, UTC),
        ended_at=None if end is None else datetime.fromtimestamp(end, UTC),
        run_seconds=None if end is None else max(0.0, end - record.started_at),
        exit_code=outcome.exit_code,
    )
