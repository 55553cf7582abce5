"""The placing duty: runs a pass of the scheduler, and stores what it decided.

Passes take one lock and so never overlap, which is why quotas and limits are never exceeded.
"""

import logging
from collections import Counter
from collections.abc import Callable, Container, Sequence

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.placement import fairness
from pcm.domain.placement.fairness import Payer
from pcm.domain.placement.scheduler import Schedule
from pcm.domain.reasons import Reason
from pcm.services.placement import agenda, passes
from pcm.services.placement.passes import PassResult
from pcm.services.shared.changes import Changes, changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import (
    change_or_quarantine,
    quarantine,
    write_bisecting,
)
from pcm.store import attempts, lanes, queue_changes, reservations, scheduler
from pcm.store.database import Lock, Transaction
from pcm.store.queue_changes import Urgency

log = logging.getLogger(__name__)

_PASSES_BETWEEN_CLEAN_UPS = 100


def has_work(_context: Context, tx: Transaction) -> bool:
    return agenda.has_work(tx)


def place_due(context: Context) -> Counter[str]:
    """Run a placing pass. If storing it fails, find and quarantine the jobs that cause that."""
    with context.scheduler_memory.lock:
        try:
            return _place(context)
        except DatabaseUnavailable:
            raise
        except Exception:
            log.exception(
                "could not place the jobs together, and will place them in smaller groups"
            )
        with context.db.write() as tx:
            tx.lock(Lock.PLACEMENT)
            job_ids = result.schedule.job_ids if (result := passes.run(context, tx)) else []
        counts: Counter[str] = Counter()
        change_or_quarantine(context, lambda x: counts.update(_place(context, set(x))), job_ids)
        return counts


def withdraw_unsent(
    context: Context,
    platform: str,
    reason: Reason,
    concerns: Callable[[AttemptRecord], bool] = lambda _: True,
) -> None:
    """Requeue the jobs that have yet to be sent to this platform, so that another can take them."""

    def withdraw(job_ids: Sequence[str]) -> None:
        with changing(context) as changes:
            for lifecycle in changes.open(job_ids).values():
                for attempt in lifecycle.live():
                    if attempt.platform == platform and attempt.unsent and concerns(attempt):
                        lifecycle.refuse(attempt, reason)

    with context.db.read() as tx:
        unsent = attempts.unsent_jobs(tx, platform)
    write_bisecting(withdraw, unsent)


def _place(context: Context, only: Container[str] | None = None) -> Counter[str]:
    """Run one pass.

    With `only`, carry out the decisions for just those jobs, and leave the rest of the pass to be
    run again. Any subset of the admitted jobs is within the limits too.
    """
    with changing(context) as changes:
        changes.tx.lock(Lock.PLACEMENT)
        if (result := passes.run(context, changes.tx)) is None:
            return Counter()
        schedule = result.schedule
        job_ids = [each for each in schedule.job_ids if only is None or each in only]
        counts = _carry_out(context, changes, schedule, job_ids)
        if only is None:
            changes.lanes_are_up_to_date = True
            if _remember(changes.tx, result):
                changes.wake_ups.add(WakeUp(Duty.PLACE))
    if only is None:
        context.scheduler_memory.after_commit(result.news.state.passes, [*schedule.lanes.values()])
    for job_id, error in schedule.errors.items():
        log.error("could not evaluate the job %s", job_id, exc_info=error, extra={"job_id": job_id})
    quarantine(context, schedule.errors)
    return counts


def _carry_out(
    context: Context, changes: Changes, schedule: Schedule, job_ids: Sequence[str]
) -> Counter[str]:
    counts: Counter[str] = Counter()
    for job_id, lifecycle in changes.open(job_ids).items():
        job = lifecycle.job
        if job_id in schedule.unschedulable:
            lifecycle.request_end(schedule.unschedulable[job_id])
            counts["failed"] += 1
            continue
        for replica, option in schedule.admitted[job_id].placed.items():
            if replica in lifecycle.unplaced():
                lifecycle.place(
                    replica,
                    option.spec,
                    context.installation,
                    option.copies,
                    option.wanted,
                    brings_files=option.brings_files,
                    abilities=option.capacity.platform.abilities,
                )
                size = fairness.weight(option.demand.cards, job.nodes)
                context.scheduler_memory.charge(Payer(job.org, job.user), size)
                counts["placed"] += 1
            else:
                # The job was stopped after the scheduler had read it, so its room is still free.
                changes.free(job, option.platform)
    return counts


def _remember(tx: Transaction, result: PassResult) -> bool:
    """Store what later passes need, and return whether this one has left them work."""
    news, schedule = result.news, result.schedule
    queue_changes.remove(tx, news.change_ids)
    lanes.save(tx, schedule.lanes.values(), schedule.reasons)
    book = result.snapshot.placement.reservations
    before, after = ({x.job_id: x for x in each.values()} for each in (book.stored, book.current))
    reservations.replace(
        tx,
        [job_id for job_id, old in before.items() if after.get(job_id) != old],
        [new for job_id, new in after.items() if before.get(job_id) != new],
    )
    scheduler.save(tx, news.situation.state, news.state)
    if news.state.passes % _PASSES_BETWEEN_CLEAN_UPS == 0:
        lanes.remove_empty(tx, news.state.passes)

    left_over = schedule.left_over
    queue_changes.note(tx, lanes=left_over.lanes)
    for known_from_pass in set(left_over.freed.values()):
        owners = [owner for owner, number in left_over.freed.items() if number == known_from_pass]
        queue_changes.note(tx, freed=owners, known_from_pass=known_from_pass)
    if news.all_rules:
        queue_changes.remove_all(tx, Urgency.ALL_RULES)
    urgency = Urgency.ALL_RULES if news.all_rules else Urgency.NEW_RULES
    queue_changes.note(tx, lanes=result.lanes_for_later, urgency=urgency)
    return bool(left_over or result.lanes_for_later or news.has_more)
