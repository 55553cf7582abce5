"""What users and operators may do to accepted jobs."""

from collections.abc import Sequence
from dataclasses import replace

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import Refused, Unexpected
from pcm.domain.jobs.views import Job
from pcm.domain.reasons import Code, Reason
from pcm.services.shared import lookups, queries
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import write_bisecting
from pcm.services.shared.waiting import poll_until
from pcm.store import audit, sweeps


def stop(context: Context, job_id: str, by: str) -> None:
    """Record the request at once, whoever holds a lease. Workers repeat it until it is done."""
    with context.db.read() as tx:
        lookups.require_jobs(tx, [job_id])
    _report(_record_stops(context, [job_id], by))


def stop_all(context: Context, ids: Sequence[str], by: str) -> list[str]:
    """Stop jobs and whole sweeps, and return the jobs' ids.

    It looks again afterwards, since a retry may have given a sweep new jobs meanwhile.
    """
    tried: set[str] = set()
    failed: list[str] = []
    while True:
        with context.db.write() as tx:
            # The lock waits for a retry that is under way.
            sweeps.get(tx, ids, lock=True)
            job_ids = lookups.expand(tx, ids)
        if not (fresh := [each for each in job_ids if each not in tried]):
            _report(failed)
            return job_ids
        failed += _record_stops(context, fresh, by)
        tried.update(fresh)


def abandon(context: Context, job_id: str, by: str, why: str | None) -> None:
    with changing(context) as changes:
        lookups.require_jobs(changes.tx, [job_id])
        lifecycle = changes.open([job_id])[job_id]
        if lifecycle.job.state.final:
            raise Refused(f"the job {job_id} has already ended: it is {lifecycle.job.state}")
        lifecycle.abandon(by, why)
        entry = AuditEntry(
            at=lifecycle.now, actor=by, topic="job", subject=job_id, action="abandon", reason=why
        )
        audit.add(changes.tx, [entry])


def refresh(context: Context, job_id: str, timeout: float | None) -> Job:
    """Have the platform asked about a job now, and wait for its answer."""
    with changing(context) as changes:
        lookups.require_jobs(changes.tx, [job_id])
        lifecycle = changes.open([job_id])[job_id]
        asked = [attempt for attempt in lifecycle.live() if attempt.remote_id]
        for attempt in asked:
            if attempt.lease is None:
                lifecycle.update(replace(attempt, due_at=lifecycle.now))
    names = {attempt.remote_name for attempt in asked}
    for _ in poll_until(timeout):
        (job,) = queries.get_jobs(context, [job_id])
        live = (each for each in job.attempts if each.remote_name in names and not each.state.final)
        if all(each.seen_at and each.seen_at >= lifecycle.now for each in live):
            break
    return job


def _record_stops(context: Context, job_ids: Sequence[str], by: str) -> list[str]:
    """Returns the jobs whose stop could not be stored."""

    def halt(part: Sequence[str]) -> None:
        with changing(context) as changes:
            for lifecycle in changes.open(part).values():
                lifecycle.request_end(Reason(Code.STOPPED_BY_USER, f"stopped by {by}"))

    return write_bisecting(halt, job_ids)


def _report(failed: Sequence[str]) -> None:
    if failed:
        what = f"could not record the stop of {', '.join(failed)}"
        raise Unexpected(f"{what}; ask again. Any other jobs are stopping")
