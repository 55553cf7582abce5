"""Stops running jobs when a budget that has `stop_running` set is exhausted.

A check reads every budget and every priced attempt. So the more of them there are, the longer the
pause before the next check. The pause ends early when a budget is due to run out or a quota is
edited, which leaves only a job that started during the pause to be stopped late.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from pcm.domain.billing.quota import Limit, Quota, UsageKey
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.reasons import Code, Reason
from pcm.services.shared import metering
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import write_bisecting
from pcm.store import duties, quotas, recovery, usage
from pcm.store.database import Lock, Transaction
from pcm.store.usage import PricedAttempt

_DUTY = WakeUp(Duty.BUDGETS)
_JOBS_AT_ONCE = 200
_PAUSE_PER_ROW = timedelta(milliseconds=5)
_LONGEST_PAUSE = timedelta(seconds=30)
_HOUR = timedelta(hours=1)


class _Check(NamedTuple):
    stop_reasons: dict[str, Reason]
    """The reason to stop each job that is over a budget and not yet stopping."""
    pause: timedelta


def enforce(context: Context) -> Counter[str]:
    """Request the end of every job that an exhausted `stop_running` budget applies to."""
    with context.db.read() as tx:
        if recovery.underway(tx):
            return Counter()
        was_due_at, budgets = duties.due_at(tx, _DUTY), quotas.budgets(tx)
        stop_reasons, pause = _check(tx, budgets)
        next_check_at = tx.now + pause
    counts: Counter[str] = Counter()

    def request_stops(job_ids: Sequence[str]) -> None:
        with changing(context) as changes:
            # Quotas change only under this lock, so no job is stopped after its budget was raised.
            # If they have changed since they were read, the next tick checks again.
            changes.tx.lock(Lock.BUDGETS)
            if quotas.budgets(changes.tx) == budgets:
                for job_id, lifecycle in changes.open(job_ids).items():
                    lifecycle.request_end(stop_reasons[job_id])
        counts["stopping"] += len(changes.lifecycles)

    job_ids = list(stop_reasons)
    for start in range(0, len(job_ids), _JOBS_AT_ONCE):
        write_bisecting(request_stops, job_ids[start : start + _JOBS_AT_ONCE])
    if counts["stopping"] == len(job_ids):
        with context.db.write() as tx:
            duties.reschedule(tx, _DUTY, was_due_at, next_check_at)
    return counts


def lock_for_editing(tx: Transaction) -> None:
    """Wait for any stops that are being stored, and have the next tick check the budgets again."""
    tx.lock(Lock.BUDGETS)
    duties.schedule(tx, _DUTY, tx.now)


def jobs_over(tx: Transaction, budgets: list[Quota]) -> set[str]:
    """Return the ids of the jobs that would be stopped now, if these were the budgets."""
    return set(_check(tx, budgets).stop_reasons)


def _check(tx: Transaction, budgets: list[Quota]) -> _Check:
    if not any(quota.stop_running for quota in budgets):
        return _Check({}, timedelta(0))
    quota_checker, priced = metering.quota_checker(tx, budgets, ()), usage.priced_attempts(tx)
    by_use: defaultdict[UsageKey, list[PricedAttempt]] = defaultdict(list)
    for attempt in priced:
        by_use[attempt.use].append(attempt)
    by_limit: defaultdict[Limit, list[PricedAttempt]] = defaultdict(list)
    for use, same_use in by_use.items():
        for limit in quota_checker.limits_on(use):
            if limit.stop_running:
                by_limit[limit] += same_use

    stop_reasons: dict[str, Reason] = {}
    pause = min(
        _PAUSE_PER_ROW * (len(budgets) + len(priced)),
        _LONGEST_PAUSE,
        *(quota.expires_at - tx.now for quota in budgets if quota.expires_at),
    )
    for limit, spenders in by_limit.items():
        left = limit.amount - quota_checker.usage_against(limit).spent
        if left <= 0:
            reason = Reason(Code.BUDGET_EXHAUSTED, f"{limit.describe()} is exhausted")
            stop_reasons |= {each.job_id: reason for each in spenders if not each.stopping}
        else:
            per_hour = sum((each.unit_price * each.nodes for each in spenders), Decimal(0))
            pause = min(pause, _HOUR * min(float(left / per_hour), 1))
    return _Check(stop_reasons, pause)
