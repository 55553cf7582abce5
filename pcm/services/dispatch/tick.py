"""The tick, which beat sends every second.

It finds all work that is due from the database alone, so a lost message delays work but never
loses it. It wakes the duties that have work, and enforces time limits. Anything that can take
long is a duty of its own, so that neither of these waits for it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from pcm.domain.duties import Duty, WakeUp
from pcm.services.dispatch.declarations import DutyTable
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import change_or_quarantine
from pcm.services.upkeep import restoring
from pcm.store import alarms, duties, inquiries, jobs, recovery
from pcm.store.database import Transaction

_JOBS_PER_TICK = 500
_TICK = WakeUp(Duty.TICK)


def run(context: Context, table: DutyTable) -> Counter[str]:
    with context.db.read() as tx:
        due = {each for each in table.due.find(tx) if _has_work(context, tx, table, each.duty)}
    context.wake(due - {_TICK})

    # Changing jobs may mean waiting for a frozen worker's locks. Only one tick of this process
    # does so, and later ticks return here, having sent their wake-ups.
    if _TICK not in due or not context.enforcing.acquire(blocking=False):
        return Counter()
    try:
        return _do_own_work(context)
    finally:
        context.enforcing.release()


def _has_work(context: Context, tx: Transaction, table: DutyTable, duty: Duty) -> bool:
    declared = table.control.get(duty)
    return declared is None or declared.has_work is None or declared.has_work(context, tx)


def _do_own_work(context: Context) -> Counter[str]:
    with context.db.write() as tx:
        inquiries.remove(tx, inquiries.expired(tx))
        # The health checks read this time.
        duties.mark_done(tx, [_TICK])
        recovering, job_ids = recovery.underway(tx), jobs.with_alarm_due(tx, _JOBS_PER_TICK)
    if recovering:
        # Time limits would be decided on out-of-date rows.
        return restoring.finish_if_ready(context)
    change_or_quarantine(context, partial(_enforce_time_limits, context), job_ids)
    return Counter()


def _enforce_time_limits(context: Context, job_ids: Sequence[str]) -> None:
    with changing(context) as changes:
        # Whoever has locked a job enforces its limits too. Failing that, the next tick does.
        changes.open(alarms.lock_available(changes.tx, job_ids))
        changes.enforce_time_limits()
