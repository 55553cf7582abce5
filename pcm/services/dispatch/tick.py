"""The tick, which beat sends every second.

It finds all work that is due from the database alone, so a lost message delays work but never
loses it. It wakes the duties that have work, and then makes the changes to jobs that no message
announces: time limits, moves, exhausted budgets and the outcomes of dependencies.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.platforms.state import PlatformRecord
from pcm.services.billing import budgets
from pcm.services.dispatch.declarations import DutyTable
from pcm.services.jobs import dependencies
from pcm.services.placement import moving, placing
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import change_or_quarantine, log_errors, write_bisecting
from pcm.services.upkeep import restoring
from pcm.store import attempts, backlogs, duties, idle, inquiries, jobs, platforms, queue, recovery
from pcm.store.backlogs import UNSENT_ATTEMPTS, Backlog
from pcm.store.database import Transaction

_JOBS_PER_TICK = 500
# A full tick runs at least this often, and records its time for the health checks. So work that
# the idle check overlooks is found late, but is found.
_FULL_TICK_INTERVAL = timedelta(seconds=5)


@dataclass(frozen=True, kw_only=True)
class _DueWork:
    """What one tick found, all of it read in one transaction."""

    now: datetime
    platforms: Mapping[str, PlatformRecord]
    backlogs: Mapping[str, set[Backlog]]
    due_duties: set[WakeUp]
    control_wake_ups: Sequence[WakeUp]
    jobs_at_a_time_limit: Sequence[str]
    jobs_to_move: Sequence[str]
    expired_inquiries: Sequence[str]
    has_queued_jobs: bool
    recovering: bool
    last_recorded_at: datetime | None


def run(context: Context, table: DutyTable) -> Counter[str]:
    with context.db.read() as tx:
        if _is_idle(context, tx, table):
            return Counter()
        work = _find_due_work(context, tx, table)
    context.wake([*_platform_wake_ups(work, table), *work.control_wake_ups])

    # Changing jobs may mean waiting for a frozen worker's locks. Only one tick of this process
    # does so, and later ticks return here, having sent their wake-ups.
    if not context.enforcing.acquire(blocking=False):
        return Counter()
    try:
        _delete_expired_inquiries(context, work)
        _record_tick(context, work)
        if work.recovering:
            # Time limits, moves and dependencies would all be decided on out-of-date rows.
            return restoring.finish_if_ready(context)
        _change_jobs(context, work)
        return placing.place_due(context) if work.has_queued_jobs else Counter()
    finally:
        context.enforcing.release()


def _is_idle(context: Context, tx: Transaction, table: DutyTable) -> bool:
    ticked_at = idle.idle_since(tx, table.backlogs, table.woken_by_schedule_alone)
    if ticked_at is None or tx.now - ticked_at > _FULL_TICK_INTERVAL:
        return False
    return not any(each.has_work and each.has_work(context, tx) for each in table.control.values())


def _find_due_work(context: Context, tx: Transaction, table: DutyTable) -> _DueWork:
    stored, due_duties = platforms.every(tx), duties.due(tx)
    draining = [
        name
        for name, platform in stored.items()
        if (cordon := platform.cordon_at(tx.now)) and cordon.drain
    ]
    return _DueWork(
        now=tx.now,
        platforms=stored,
        backlogs=backlogs.by_platform(tx, (UNSENT_ATTEMPTS, *table.backlogs)),
        due_duties=due_duties,
        control_wake_ups=[
            WakeUp(duty)
            for duty, declared in table.control.items()
            if (declared.scheduled and WakeUp(duty) in due_duties)
            or (declared.has_work and declared.has_work(context, tx))
        ],
        jobs_at_a_time_limit=jobs.with_alarm_due(tx, _JOBS_PER_TICK),
        jobs_to_move=attempts.to_move(tx, draining, _JOBS_PER_TICK),
        expired_inquiries=inquiries.expired(tx),
        has_queued_jobs=not queue.is_empty(tx),
        recovering=recovery.underway(tx),
        last_recorded_at=duties.done_at(tx, WakeUp(Duty.TICK)),
    )


def _platform_wake_ups(work: _DueWork, table: DutyTable) -> Iterator[WakeUp]:
    for name, platform in work.platforms.items():
        if not platform.served(work.now):
            # Messages would only pile up in a queue that no worker serves.
            continue
        for duty, declared in table.platform.items():
            wake_up = WakeUp(duty, name)
            if (
                (declared.backlog is None or declared.backlog in work.backlogs[name])
                and (not declared.scheduled or wake_up in work.due_duties)
                and (not platform.held or declared.runs_while_held)
                and (not work.recovering or declared.runs_during_recovery)
            ):
                yield wake_up


def _delete_expired_inquiries(context: Context, work: _DueWork) -> None:
    if work.expired_inquiries:
        with context.db.write() as tx:
            inquiries.remove(tx, work.expired_inquiries)


def _record_tick(context: Context, work: _DueWork) -> None:
    if work.last_recorded_at is None or work.now - work.last_recorded_at > _FULL_TICK_INTERVAL:
        with context.db.write() as tx:
            duties.mark_done(tx, WakeUp(Duty.TICK))


def _change_jobs(context: Context, work: _DueWork) -> None:
    """Run each step even if an earlier one fails, unless the database itself is unavailable."""
    change_or_quarantine(context, partial(_enforce_time_limits, context), work.jobs_at_a_time_limit)
    for name, platform in work.platforms.items():
        if UNSENT_ATTEMPTS in work.backlogs[name] and (reason := platform.why_closed(work.now)):
            withdraw = partial(placing.withdraw_unsent, context, name, reason)
            log_errors("withdraw unsent attempts", withdraw)
    write_bisecting(partial(moving.move, context), work.jobs_to_move)
    log_errors("enforce budgets", lambda: budgets.enforce(context))
    log_errors(
        "pass outcomes on to dependants", lambda: dependencies.apply_ended_dependencies(context)
    )


def _enforce_time_limits(context: Context, job_ids: Sequence[str]) -> None:
    with changing(context) as changes:
        changes.open(job_ids)
        changes.enforce_time_limits()
