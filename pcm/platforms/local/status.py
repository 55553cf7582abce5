"""Works out a job's status from its files, and does the work of a supervisor that has died."""

import time
from datetime import UTC, datetime, timedelta

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.errors import PlatformError
from pcm.platforms.local.processes import Session
from pcm.platforms.local.state import JobFolder, Outcome, StartRecord


def check_job(job: JobFolder, host: str, stop_grace: timedelta) -> Sighting | None:
    """Return the job's current status, or None if it has no state.

    If the supervisor has died, this also carries out a requested stop, and records the outcome once
    the job's processes are gone.
    """
    record = job.record()
    if record is None:
        return None
    # The lock is checked before the outcome is read. A supervisor writes the outcome before it
    # releases the lock, so a job that has just ended cannot look as if its supervisor had died.
    is_supervised = job.is_supervised()
    if outcome := job.outcome():
        return _ended_report(job, record, outcome)
    if is_supervised:
        return _running_report(job, record, "stopping" if job.stop_requested() else "running")

    require_host(record.host, host)
    session = job.session()
    if session and session.runs_job(job.name):
        if job.stop_requested():
            _stop_unsupervised(job, session, stop_grace)
        return _running_report(
            job, record, "unsupervised", "the job is running, but its supervisor died"
        )
    if job.terminated_at() is None:
        outcome = Outcome("failed", "the job's supervisor died, so the exit code is unknown")
    else:
        outcome = Outcome("stopped")
    job.end(outcome)
    return _ended_report(job, record, outcome)


def require_host(job_host: str, this_host: str) -> None:
    """Raise unless this worker is on the job's host. Only there can it see the job's processes."""
    if job_host != this_host:
        raise PlatformError(
            f"the job belongs to the host {job_host}, and this worker is on {this_host}"
        )


def _stop_unsupervised(job: JobFolder, session: Session, grace: timedelta) -> None:
    """Send SIGTERM on the first call, and SIGKILL on any call after the grace period."""
    terminated_at = job.terminated_at()
    if terminated_at is None:
        job.mark_terminated()
        session.terminate()
    elif time.time() - terminated_at >= grace.total_seconds():
        session.kill()


def _running_report(
    job: JobFolder, record: StartRecord, word: str, message: str | None = None
) -> Sighting:
    return Sighting(
        id=job.name,
        name=job.name,
        kind=Kind(record.kind),
        state=AttemptState.RUNNING,
        word=word,
        message=message,
        started_at=datetime.fromtimestamp(record.started_at, UTC),
    )


def _ended_report(job: JobFolder, record: StartRecord, outcome: Outcome) -> Sighting:
    ended_at = outcome.ended_at
    return Sighting(
        id=job.name,
        name=job.name,
        kind=Kind(record.kind),
        state=AttemptState(outcome.state),
        word=outcome.state,
        message=outcome.message,
        started_at=datetime.fromtimestamp(record.started_at, UTC),
        ended_at=None if ended_at is None else datetime.fromtimestamp(ended_at, UTC),
        run_seconds=None if ended_at is None else max(0.0, ended_at - record.started_at),
        exit_code=outcome.exit_code,
    )
