"""Measuring use: what is held now, and the charges when an attempt ends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta

from pcm.domain import fairness, price
from pcm.domain.accounts import Accounts, Usage
from pcm.domain.fairness import Payer
from pcm.domain.ledger import charges, month_of, month_start
from pcm.domain.quota import Quota, Use
from pcm.domain.records import AttemptRecord, JobRecord
from pcm.store import ledger, usage
from pcm.store.database import Transaction
from pcm.store.usage import Holding


def accounts(tx: Transaction, quotas: Sequence[Quota], holdings: Sequence[Holding]) -> Accounts:
    """Only what these quotas limit is measured."""
    used: defaultdict[Use, Usage] = defaultdict(Usage)
    for each in holdings if quotas else ():
        used[each.use] = Usage(each.attempts, each.cards, holders=each.job_ids.split())
    if any(quota.budget is not None for quota in quotas):
        _add_money(tx, used)
    return Accounts(quotas, used, tx.now)


def recent_use(tx: Transaction, holdings: Sequence[Holding]) -> dict[Payer, float]:
    today = tx.now.date()
    live = [(Payer(each.use.org, each.use.user), each.weight) for each in holdings]
    return fairness.recent_use(usage.shares_since(tx, today - fairness.MEMORY), live, today)


def charge(tx: Transaction, ended: Sequence[AttemptRecord], jobs: Mapping[str, JobRecord]) -> None:
    """Call this in the transaction that ends the attempts, so that each is charged exactly once."""
    ran = [(jobs[attempt.job_id], attempt) for attempt in ended if attempt.run_time]
    if not ran:
        return
    zone = ledger.zone(tx)
    ledger.add(tx, [line for job, each in ran for line in charges(job, each, zone, tx.now)])
    seconds: defaultdict[Payer, float] = defaultdict(float)
    for job, attempt in ran:
        size = fairness.weight(attempt.spec.cards * attempt.nodes, attempt.nodes)
        seconds[Payer(job.org, job.user)] += size * price.run_time(attempt).total_seconds()
    usage.add_shares(tx, seconds)


def _add_money(tx: Transaction, used: defaultdict[Use, Usage]) -> None:
    zone = ledger.zone(tx)
    # Live attempts first: one that ends between the two reads is counted twice, and not missed.
    for meter in usage.meters(tx):
        started_at = min(meter.started_at or tx.now, tx.now)
        this_month = tx.now - max(started_at, month_start(tx.now, zone))
        to_go = max((meter.max_runtime or timedelta(0)) - (tx.now - started_at), timedelta(0))
        so_far = price.cost(meter.unit_price, meter.nodes, this_month)
        used[meter.use].spent += so_far
        used[meter.use].reserved += (
            price.cost(meter.unit_price, meter.nodes, this_month + to_go) - so_far
        )
    for use, amount in ledger.spent(tx, month_of(tx.now, zone)).items():
        used[use].spent += amount
