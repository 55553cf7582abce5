"""Queries for what live attempts use, and for the past use that fair share is based on.

Current use is counted from the attempts every time, so it cannot get out of step with them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.billing.quota import UsageKey
from pcm.domain.kinds import Kind
from pcm.domain.placement.fairness import Payer
from pcm.domain.states import JobState
from pcm.store import rows
from pcm.store.attempts import CREATED, LIVE
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.billing import shares
from pcm.store.tables.jobs import attempts, jobs

_USE = tuple(attempts.c[name] for name in UsageKey._fields)
_WEIGHT = sa.case((attempts.c.cards > 0, attempts.c.cards), else_=attempts.c.nodes)
_ACTIVE_USAGE = (
    sa.select(
        *_USE,
        sa.func.count(),
        sa.cast(sa.func.sum(attempts.c.cards), sa.BigInteger),
        sa.cast(sa.func.sum(_WEIGHT), sa.BigInteger),
        sa.func.count().filter(~CREATED, attempts.c.tries == 0),
        sa.func.aggregate_strings(attempts.c.job_id, " "),
    )
    .where(LIVE)
    .group_by(*_USE)
)


class ActiveUsage(NamedTuple):
    """The totals of the live attempts that have the same `UsageKey`."""

    use: UsageKey
    attempts: int
    cards: int
    weight: int
    """Their size for fair share: each counts its cards, or its nodes if it has no cards."""
    unanswered: int
    """How many of the attempts have had no answer to their first create."""
    job_ids: str
    """The job id of each attempt, separated by spaces."""


class PricedAttempt(NamedTuple):
    """One live attempt with a price, and what is needed to work out its cost so far."""

    use: UsageKey
    job_id: str
    unit_price: Decimal
    nodes: int
    created_at: datetime
    started_at: datetime | None
    max_runtime: timedelta | None
    stopping: bool


def active_usage(tx: Transaction) -> list[ActiveUsage]:
    """Return the live attempts' totals by user, organisation, kind, platform and accelerator."""
    found = tx.run(_ACTIVE_USAGE)
    return [ActiveUsage(UsageKey(*row[: len(_USE)]), *row[len(_USE) :]) for row in found]


def priced_attempts(tx: Transaction) -> list[PricedAttempt]:
    """Return a `PricedAttempt` for each live attempt whose price is above zero."""
    other_columns = (attempts.c[name] for name in PricedAttempt._fields[1:])
    found = tx.run(sa.select(*_USE, *other_columns).where(LIVE, attempts.c.unit_price > Decimal(0)))
    return [PricedAttempt(UsageKey(*row[: len(_USE)]), *row[len(_USE) :]) for row in found]


def started_jobs(tx: Transaction) -> list[str]:
    """Return the ids of the jobs with a live attempt that has started to run."""
    statement = sa.select(attempts.c.job_id).where(LIVE, attempts.c.started_at.is_not(None))
    return list(tx.run(statement.distinct()).scalars())


def waiting(tx: Transaction) -> list[tuple[Payer, Kind, int]]:
    """Return, by payer and kind, the number of active jobs that have no live attempt."""
    keys = (jobs.c.org, jobs.c.user, jobs.c.kind)
    statement = sa.select(*keys, sa.func.count()).where(
        jobs.c.state.in_([state for state in JobState if not state.final]),
        ~sa.exists().where(attempts.c.job_id == jobs.c.id, LIVE),
    )
    found = tx.run(statement.group_by(*keys))
    return [(Payer(org, user), kind, count) for org, user, kind, count in found]


def by_platform(tx: Transaction) -> Counter[str]:
    """Return the number of live attempts on each platform."""
    statement = sa.select(attempts.c.platform, sa.func.count()).where(LIVE)
    return Counter(dict(tx.run(statement.group_by(attempts.c.platform)).all()))


def by_sweep(tx: Transaction, sweep_ids: Sequence[str]) -> Counter[str]:
    """Return, for each of these sweeps, the number of its jobs that have a live attempt."""
    if not sweep_ids:
        return Counter()
    columns = attempts.c
    statement = sa.select(columns.sweep_id, sa.func.count(columns.job_id.distinct())).group_by(
        columns.sweep_id
    )
    statement = statement.where(LIVE, among(columns.sweep_id, sweep_ids))
    return Counter(dict(tx.run(statement).all()))


def add_shares(tx: Transaction, seconds: dict[Payer, float]) -> None:
    """Add weighted seconds of use to each payer's total for today (in UTC)."""
    day = tx.now.date()
    rows.accumulate(
        tx, shares, {(day, org or "", user): amount for (org, user), amount in seconds.items()}
    )


def shares_since(tx: Transaction, first: date) -> Iterator[tuple[Payer, date, float]]:
    """Yield each payer's weighted seconds of use for each day from `first` on."""
    for day, org, user, seconds in tx.run(sa.select(shares).where(shares.c.day >= first)).all():
        yield Payer(org or None, user), day, seconds
