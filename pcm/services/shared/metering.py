"""Measures what live attempts use, and charges for each attempt when it ends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo

from pcm.domain.billing import price
from pcm.domain.billing.accounts import Usage
from pcm.domain.billing.ledger import LineType, charges, lines_for, month_of, month_start, stray_run
from pcm.domain.billing.quota import Quota, Scope, Subjects, UsageKey
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.placement import fairness
from pcm.domain.placement.fairness import Payer
from pcm.domain.platforms.remote import Sighting
from pcm.store import ledger, usage
from pcm.store.database import Transaction
from pcm.store.usage import ActiveUsage


def quota_checker(
    tx: Transaction, quotas: Sequence[Quota], active_usage: Sequence[ActiveUsage]
) -> QuotaChecker:
    """Return a checker for these quotas. To save queries, only what they limit is measured."""
    budgeted = any(quota.budget is not None for quota in quotas)
    return QuotaChecker(quotas, measure(tx, active_usage if quotas else (), money=budgeted), tx.now)


def measure(
    tx: Transaction, active_usage: Sequence[ActiveUsage], *, money: bool
) -> dict[UsageKey, Usage]:
    """Return the jobs and cards in use and, with `money`, this month's spending too."""
    used: defaultdict[UsageKey, Usage] = defaultdict(Usage)
    for each in active_usage:
        used[each.use] = Usage(each.attempts, each.cards, holders=each.job_ids.split())
    if money:
        _add_spending(tx, used)
    return used


def measure_subjects(
    tx: Transaction, scope: Scope, names: Sequence[str], with_money: Sequence[str]
) -> dict[UsageKey, Usage]:
    """Return what these users or organisations have in use, and for some their spending too."""
    active_usage = usage.active_usage(tx, Subjects(scope, names)) if names else []
    used = defaultdict(Usage, measure(tx, active_usage, money=False))
    if with_money:
        _add_spending(tx, used, Subjects(scope, with_money))
    return used


def charge(tx: Transaction, ended: Sequence[AttemptRecord], jobs: Mapping[str, JobRecord]) -> None:
    """Add ended attempts to the ledger and to their payers' fair-share use.

    Call this in the transaction that ends the attempts, so that each is charged exactly once.
    """
    created = [(jobs[attempt.job_id], attempt) for attempt in ended if attempt.remote_id]
    if ran := [(job, attempt) for job, attempt in created if attempt.run_time]:
        zone = ledger.zone(tx)
        ledger.add(tx, [line for job, each in ran for line in charges(job, each, zone, tx.now)])
    seconds: defaultdict[Payer, float] = defaultdict(float)
    for job, attempt in created:
        size = fairness.weight(attempt.spec.cards * attempt.nodes, attempt.nodes)
        time = max(price.run_time(attempt), fairness.MIN_RUN_TIME)
        seconds[Payer(job.org, job.user)] += size * time.total_seconds()
    usage.add_shares(tx, seconds)


def charge_twin(
    tx: Transaction, job: JobRecord, attempt: AttemptRecord, last: Sighting, found_at: datetime
) -> None:
    """Charge the operator for a stray's time, less what the ledger already has for that job.

    The caller must have locked the job, so that two workers cannot both charge for the stray.
    """
    own = [line for line in ledger.lines(tx, job_id=job.id) if line.attempt == attempt.remote_name]
    already_charged = sum(
        (line.run_time for line in own if line.remote_id == last.id), timedelta(0)
    )
    run = stray_run(last, found_at, tx.now, attempt).without_first(already_charged)
    ledger.add(tx, list(lines_for(LineType.TWIN, run, job, attempt, ledger.zone(tx), tx.now)))


def _add_spending(
    tx: Transaction, used: defaultdict[UsageKey, Usage], of: Subjects | None = None
) -> None:
    zone = ledger.zone(tx)
    # Live attempts are read before the ledger. An attempt that ends between the two reads is then
    # counted twice, which is safer than missing it.
    add_live_costs(tx, used, zone, of)
    for use, amount in ledger.spent(tx, month_of(tx.now, zone), of).items():
        used[use].spent += amount


def add_live_costs(
    tx: Transaction, used: defaultdict[UsageKey, Usage], zone: tzinfo, of: Subjects | None
) -> None:
    """Add what live attempts have cost this month, and what they may still cost."""
    month_began = month_start(tx.now, zone)
    for attempt in usage.priced_attempts(tx, of):
        # An earlier release stored the platform's start unchecked, so it is kept within bounds.
        started_at = min(max(attempt.started_at or tx.now, attempt.created_at), tx.now)
        this_month = tx.now - max(started_at, month_began)
        time_left = max((attempt.max_runtime or timedelta(0)) - (tx.now - started_at), timedelta(0))
        so_far = price.cost(attempt.unit_price, attempt.nodes, this_month)
        used[attempt.use].spent += so_far
        used[attempt.use].reserved += (
            price.cost(attempt.unit_price, attempt.nodes, this_month + time_left) - so_far
        )
