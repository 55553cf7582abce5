"""Giving queued jobs their attempts. One pass runs at a time, so limits hold exactly."""

from collections import Counter

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.kinds import Kind
from pcm.domain.reasons import Reason
from pcm.services.changes import changing
from pcm.services.context import Context
from pcm.services.placement.rounds import Round
from pcm.store import attempts, queue, recovery
from pcm.store.database import Lock


def place_due(context: Context) -> Counter[str]:
    tally: Counter[str] = Counter()
    with changing(context) as changes:
        tx = changes.tx
        tx.lock(Lock.PLACEMENT)
        if queue.is_empty(tx):
            queue.set_reasons(tx, {})
            return tally
        if recovery.underway(tx):
            return tally
        decided = Round(tx, context.config)
        waits = {
            shape: each.waiting for shape, (_, each) in decided.blocked.items() if each.waiting
        }
        queue.set_reasons(tx, waits)
        for job_id, life in changes.open([*decided.admitted, *decided.doomed]).items():
            if job_id in decided.doomed:
                life.halt(decided.doomed[job_id])
                tally["failed"] += 1
                continue
            # The job may have been stopped since the round read it.
            for replica, option in decided.admitted[job_id].placed.items():
                if replica in life.unplaced():
                    life.place(replica, option.spec, context.installation, option.copies)
                    tally["placed"] += 1
        if decided.full:
            changes.wake_ups.add(WakeUp(Duty.PLACE))
    return tally


def withdraw_unsent(
    context: Context, platform: str, reason: Reason, kind: Kind | None = None
) -> None:
    """Queue again the jobs that a platform cannot be sent now, so that another may take them."""
    with changing(context) as changes:
        for life in changes.open(attempts.unsent_jobs(changes.tx, platform, kind)).values():
            for attempt in life.live():
                if attempt.platform == platform and attempt.unsent:
                    life.refuse(attempt, reason)
