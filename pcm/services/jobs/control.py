"""Records requests to stop, abandon or refresh jobs that have been accepted.

Nothing here calls a platform. Workers send the stops and the status requests, in the duty
`pcm.check_jobs`.
"""

from collections.abc import Sequence
from dataclasses import replace

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import Refused, Unexpected
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.domain.reasons import Code, Reason
from pcm.services.shared import lookups, permissions, queries
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import write_bisecting
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import audit, groups, schema


def stop(context: Context, job_id: str, by: str) -> None:
    """Record a request to stop a job. Workers then repeat the stop until the job has ended.

    The request is stored at once, even while a worker owns the lease on one of the job's attempts.
    """
    permissions.require_jobs(context, Action.STOP_JOBS, [job_id])
    with context.db.read() as tx:
        lookups.require_jobs(tx, [job_id])
    _raise_if_any_failed(context, _record_stops(context, [job_id], by))


def stop_all(context: Context, ids: Sequence[str], by: str) -> list[str]:
    """Record a request to stop these jobs and whole groups, and return the ids of all the jobs.

    The groups are read again after each batch of stops, because a retry may have given them new
    jobs in the meantime.
    """
    permissions.require_jobs(context, Action.STOP_JOBS, ids)
    tried: set[str] = set()
    failed: list[str] = []
    while True:
        with context.db.write() as tx:
            # Locking the groups waits for any retry that is under way.
            groups.lock(tx, ids)
            job_ids = lookups.expand(tx, ids)
        if not (untried := [each for each in job_ids if each not in tried]):
            _raise_if_any_failed(context, failed)
            return job_ids
        failed += _record_stops(context, untried, by)
        tried.update(untried)


def abandon(context: Context, job_id: str, by: str, why: str | None) -> None:
    """Give up on a job without waiting for its platform, and record that in the audit trail."""
    context.require(Action.ADMINISTER)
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


def refresh(context: Context, job_id: str, timeout: float | None) -> Waiting[Job]:
    """Have a worker ask the platform for a job's status now, and return the job.

    If the answer does not come within `timeout`, the job is returned as it was last stored.
    """
    permissions.require_jobs(context, Action.REFRESH_JOBS, [job_id])
    with changing(context) as changes:
        lookups.require_jobs(changes.tx, [job_id])
        lifecycle = changes.open([job_id])[job_id]
        created = [attempt for attempt in lifecycle.live() if attempt.remote_id]
        for attempt in created:
            if attempt.lease is None:
                lifecycle.update(replace(attempt, due_at=lifecycle.now))
    names = {attempt.remote_name for attempt in created}
    for pause in pauses(timeout):
        yield pause
        (job,) = queries.get_jobs(context, [job_id])
        live = (each for each in job.attempts if each.remote_name in names and not each.state.final)
        if all(each.seen_at and each.seen_at >= lifecycle.now for each in live):
            break
    return job


def _record_stops(context: Context, job_ids: Sequence[str], by: str) -> list[str]:
    """Store a stop request for each job, and return the jobs for which that failed."""

    def request_stops(batch: Sequence[str]) -> None:
        with changing(context) as changes:
            lifecycles = changes.open(batch).values()
            affected = [x.job for x in lifecycles if not (x.job.state.final or x.job.halt)]
            permissions.audit_jobs(context, changes.tx, "stop", affected)
            for lifecycle in lifecycles:
                lifecycle.request_end(Reason(Code.STOPPED_BY_USER, f"stopped by {by}"))

    return write_bisecting(request_stops, job_ids)


def _raise_if_any_failed(context: Context, failed: Sequence[str]) -> None:
    if failed:
        # If the database has been upgraded since this program started, report that as the cause.
        schema.require_current(context.db)
        what = f"could not record the stop of {', '.join(failed)}"
        raise Unexpected(f"{what}; ask again. Any other jobs in the request are stopping")
