"""Giving queued jobs their attempts. One pass runs at a time, so limits hold exactly."""

import logging
from collections import Counter
from collections.abc import Container, Sequence

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.kinds import Kind
from pcm.domain.reasons import Reason
from pcm.services.placement.scheduler import Round
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import (
    change_or_quarantine,
    quarantine,
    write_bisecting,
)
from pcm.store import attempts, queue, recovery
from pcm.store.database import Lock

log = logging.getLogger(__name__)


def place_due(context: Context) -> Counter[str]:
    try:
        return _place(context)
    except DatabaseUnavailable:
        raise
    except Exception:
        log.exception("could not place the jobs together, and will place them in smaller groups")
    # Any part of a round keeps to the limits, so each part is a pass of its own.
    with context.db.read() as tx:
        job_ids = Round(tx, context.config).job_ids
    counts: Counter[str] = Counter()
    change_or_quarantine(context, lambda part: counts.update(_place(context, set(part))), job_ids)
    return counts


def withdraw_unsent(
    context: Context, platform: str, reason: Reason, kind: Kind | None = None
) -> None:
    """Queue again the jobs that a platform cannot be sent now, so that another may take them."""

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
    counts: Counter[str] = Counter()
    with changing(context) as changes:
        tx = changes.tx
        tx.lock(Lock.PLACEMENT)
        if queue.is_empty(tx):
            queue.set_reasons(tx, {})
            return counts
        if recovery.underway(tx):
            return counts
        decided = Round(tx, context.config)
        waits = {
            shape: each.waiting for shape, (_, each) in decided.blocked.items() if each.waiting
        }
        queue.set_reasons(tx, waits)
        chosen = (each for each in decided.job_ids if only is None or each in only)
        for job_id, lifecycle in changes.open(chosen).items():
            if job_id in decided.unschedulable:
                lifecycle.request_end(decided.unschedulable[job_id])
                counts["failed"] += 1
                continue
            # The job may have been stopped since the round read it.
            for replica, option in decided.admitted[job_id].placed.items():
                if replica in lifecycle.unplaced():
                    lifecycle.place(replica, option.spec, context.installation, option.copies)
                    counts["placed"] += 1
        if decided.full:
            changes.wake_ups.add(WakeUp(Duty.PLACE))
    for job_id, error in decided.faults.items():
        log.error("could not judge the job %s", job_id, exc_info=error, extra={"job_id": job_id})
    quarantine(context, decided.faults)
    return counts
