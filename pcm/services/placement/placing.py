"""The placing pass: runs the scheduler, and gives each job that it admits an attempt.

Passes take one lock and so never overlap, which is why quotas and limits are never exceeded.
"""

import logging
from collections import Counter
from collections.abc import Container, Sequence

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.kinds import Kind
from pcm.domain.reasons import Reason
from pcm.services.placement import scheduler
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import (
    change_or_quarantine,
    quarantine,
    write_bisecting,
)
from pcm.store import attempts, queue, recovery
from pcm.store.database import Lock, Transaction

log = logging.getLogger(__name__)


def has_work(context: Context, tx: Transaction) -> bool:
    return not queue.is_empty(tx)


def place_due(context: Context) -> Counter[str]:
    """Run a placing pass. If storing it fails, find and quarantine the jobs that cause that."""
    try:
        return _place(context)
    except DatabaseUnavailable:
        raise
    except Exception:
        log.exception("could not place the jobs together, and will place them in smaller groups")
    # Any subset of the admitted jobs is within the limits too, so each group gets its own pass.
    with context.db.read() as tx:
        job_ids = scheduler.schedule(tx, context.config).job_ids
    counts: Counter[str] = Counter()
    change_or_quarantine(context, lambda part: counts.update(_place(context, set(part))), job_ids)
    return counts


def withdraw_unsent(
    context: Context, platform: str, reason: Reason, kind: Kind | None = None
) -> None:
    """Requeue the jobs that have yet to be sent to this platform, so that another can take them."""

    def withdraw(job_ids: Sequence[str]) -> None:
        with changing(context) as changes:
            for lifecycle in changes.open(job_ids).values():
                for attempt in lifecycle.live():
                    if attempt.platform == platform and attempt.unsent:
                        lifecycle.refuse(attempt, reason)

    with context.db.read() as tx:
        unsent = attempts.unsent_jobs(tx, platform, kind)
    write_bisecting(withdraw, unsent)


def _place(context: Context, only: Container[str] | None = None) -> Counter[str]:
    """Run one pass. With `only`, carry out the decisions for just those jobs."""
    counts: Counter[str] = Counter()
    with changing(context) as changes:
        tx = changes.tx
        tx.lock(Lock.PLACEMENT)
        if queue.is_empty(tx):
            queue.set_reasons(tx, {})
            return counts
        if recovery.underway(tx):
            return counts
        schedule = scheduler.schedule(tx, context.config)
        wait_reasons = {
            shape: each.waiting for shape, (_, each) in schedule.blocked.items() if each.waiting
        }
        queue.set_reasons(tx, wait_reasons)
        chosen = (each for each in schedule.job_ids if only is None or each in only)
        for job_id, lifecycle in changes.open(chosen).items():
            if job_id in schedule.unschedulable:
                lifecycle.request_end(schedule.unschedulable[job_id])
                counts["failed"] += 1
                continue
            # The job may have been stopped since the scheduler read it.
            for replica, option in schedule.admitted[job_id].placed.items():
                if replica in lifecycle.unplaced():
                    lifecycle.place(replica, option.spec, context.installation, option.copies)
                    counts["placed"] += 1
        if schedule.full:
            changes.wake_ups.add(WakeUp(Duty.PLACE))
    for job_id, error in schedule.errors.items():
        log.error("could not evaluate the job %s", job_id, exc_info=error, extra={"job_id": job_id})
    quarantine(context, schedule.errors)
    return counts
