"""Works out a job's status from its files, and does the work of a supervisor that has died."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.errors import PlatformError
from pcm.platforms.local.processes import JobProcesses
from pcm.platforms.local.state import JobFolder, Outcome, StartRecord

_EXIT_CODE_UNKNOWN = Outcome("failed", "the job's supervisor died, so the exit code is unknown")


def check_job(job: JobFolder, host: str, stop_grace: timedelta) -> Sighting | None:
    """Return the job's current status, or None if it has no state.

    If the supervisor has died, this also carries out a requested stop, ends what the command left
    behind, and records the outcome once the job's processes are gone.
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
    if session and (processes := JobProcesses(job.name, session)).any_running():
        if not session.leader_runs():
            # A stop that comes after the command's own end does not change the outcome.
            _end_processes(job, processes, stop_grace, _EXIT_CODE_UNKNOWN)
        elif job.stop_requested():
            _end_processes(job, processes, stop_grace, Outcome("stopped"))
        return _running_report(
            job, record, "unsupervised", "the job is running, but its supervisor died"
        )
    # Another worker may have just turned the pending outcome into the final one.
    outcome = job.pending_outcome() or job.outcome() or _outcome_without_a_note(job)
    job.end(outcome)
    return _ended_report(job, record, outcome)


def require_host(job_host: str, this_host: str) -> None:
    """Raise unless this worker is on the job's host. Only there can it see the job's processes."""
    if job_host != this_host:
        raise PlatformError(
            f"the job belongs to the host {job_host}, and this worker is on {this_host}"
        )


def _outcome_without_a_note(job: JobFolder) -> Outcome:
    """Return the outcome if the note could not be written, or an earlier release wrote none."""
    was_stopped = job.stop_requested() and job.terminated_at() is not None
    return Outcome("stopped") if was_stopped else _EXIT_CODE_UNKNOWN


def _end_processes(
    job: JobFolder, processes: JobProcesses, grace: timedelta, outcome: Outcome
) -> None:
    """Send SIGTERM on the first call, and SIGKILL on any call after the grace period."""
    terminated_at = job.terminated_at()
    if terminated_at is None:
        if job.pending_outcome() is None:
            with suppress(OSError):
                job.save_pending_outcome(outcome)
        job.mark_terminated()
        processes.terminate()
    elif time.time() - terminated_at >= grace.total_seconds():
        processes.kill()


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
