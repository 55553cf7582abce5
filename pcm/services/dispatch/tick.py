"""The tick: finds whatever is due from the rows alone, so that no lost message loses work."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.reasons import Reason
from pcm.services.billing import budgets
from pcm.services.jobs import dependencies
from pcm.services.placement import moving, placing
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import apart, change_or_quarantine, write_bisecting
from pcm.services.upkeep import restoring
from pcm.store import attempts, duties, idle, inquiries, jobs, platforms, queue, recovery, webhooks
from pcm.store.database import Transaction
from pcm.store.duties import Backlog

_ALARMS_AT_ONCE = 500
_SIGN_OF_LIFE = timedelta(seconds=5)
# A probe ends a hold, and whoever asked for a sync is owed an answer.
_DURING_A_HOLD = (Duty.PROBE, Duty.SYNC)
_NOT_WHILE_RECOVERING = (Duty.SUBMIT, Duty.POLL, Duty.STRAYS)


def tick(context: Context) -> Counter[str]:
    with context.db.read() as tx:
        if _may_rest(context, tx):
            return Counter()
        known, backlogs, due = platforms.every(tx), duties.backlogs(tx), duties.due(tx)
        alarmed, queued = jobs.alarmed(tx, _ALARMS_AT_ONCE), not queue.is_empty(tx)
        draining = [k for k, each in known.items() if (x := each.cordon_at(tx.now)) and x.drain]
        to_move = attempts.to_move(tx, draining, _ALARMS_AT_ONCE)
        unread = inquiries.expired(tx)
        recovering, chores = recovery.underway(tx), _chores(context, tx, due)
        ticked_at = duties.done_at(tx, WakeUp(Duty.TICK))

    # Nothing is sent to a queue that nobody serves, where it would only pile up.
    context.wake(
        WakeUp(duty, backlog.platform)
        for backlog in backlogs
        if known[backlog.platform].served(tx.now)
        for duty in _wanted(known[backlog.platform], backlog, due)
        if not (recovering and duty in _NOT_WHILE_RECOVERING)
    )
    context.wake(chores)
    # What follows may wait for a frozen worker's locks. Later ticks go on waking meanwhile.
    if not context.enforcing.acquire(blocking=False):
        return Counter()
    try:
        _tidy(context, unread, stamp=ticked_at is None or tx.now - ticked_at > _SIGN_OF_LIFE)
        if recovering:
            # Time limits, moves and dependencies would all be judged on stale rows.
            return restoring.conclude(context)
        closed = {x.platform: known[x.platform].closed(tx.now) for x in backlogs if x.unsent}
        _enforce(context, alarmed, closed, to_move)
        return placing.place_due(context) if queued else Counter()
    finally:
        context.enforcing.release()


def _tidy(context: Context, unread: Sequence[str], *, stamp: bool) -> None:
    if unread:
        with context.db.write() as tx:
            inquiries.remove(tx, unread)
    if stamp:
        with context.db.write() as tx:
            duties.mark_done(tx, WakeUp(Duty.TICK))


def _enforce(
    context: Context,
    alarmed: Sequence[str],
    closed: Mapping[str, Reason | None],
    to_move: Sequence[str],
) -> None:
    change_or_quarantine(context, partial(_look_at_limits, context), alarmed)
    for platform, obstacle in closed.items():
        if obstacle:
            with apart("withdraw unsent attempts"):
                placing.withdraw_unsent(context, platform, obstacle)
    write_bisecting(partial(moving.move, context), to_move)
    with apart("enforce budgets"):
        budgets.enforce(context)
    with apart("pass outcomes on"):
        dependencies.pass_on_outcomes(context)


def _look_at_limits(context: Context, job_ids: Sequence[str]) -> None:
    with changing(context) as changes:
        changes.open(job_ids)


def _may_rest(context: Context, tx: Transaction) -> bool:
    """Every few seconds a tick is a full one all the same, so the shortcut can lose nothing."""
    ticked_at = None if context.config.webhooks else idle.last_full_tick(tx)
    return ticked_at is not None and tx.now - ticked_at <= _SIGN_OF_LIFE


def _chores(context: Context, tx: Transaction, due: set[WakeUp]) -> set[WakeUp]:
    """The control queue's duties that may take long, and so have threads of their own."""
    chores, names = due & {WakeUp(Duty.PRUNE)}, list(context.config.webhooks)
    if names and (webhooks.behind(tx, names) or webhooks.ready(tx, names)):
        chores.add(WakeUp(Duty.WEBHOOKS))
    return chores


def _wanted(platform: PlatformRecord, backlog: Backlog, due: set[WakeUp]) -> Iterator[Duty]:
    def on_schedule(duty: Duty) -> bool:
        return WakeUp(duty, platform.name) in due

    wanted = {
        Duty.SUBMIT: backlog.to_send,
        Duty.CHECK: backlog.to_check,
        Duty.LOGS: backlog.logs_wanted,
        Duty.BACKFILL: backlog.to_backfill,
        Duty.INQUIRIES: backlog.to_answer,
        Duty.POLL: backlog.to_watch and on_schedule(Duty.POLL),
        Duty.PROBE: on_schedule(Duty.PROBE),
        Duty.SYNC: on_schedule(Duty.SYNC),
        Duty.STRAYS: on_schedule(Duty.STRAYS),
        Duty.SURVEY: on_schedule(Duty.SURVEY),
    }
    for duty, is_wanted in wanted.items():
        if is_wanted and (duty in _DURING_A_HOLD or not platform.held):
            yield duty
