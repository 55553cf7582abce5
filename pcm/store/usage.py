"""What live attempts hold. It is always counted afresh, so it cannot drift from them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.billing.quota import Use
from pcm.domain.kinds import Kind
from pcm.domain.placement.fairness import Payer
from pcm.domain.states import JobState
from pcm.store import rows
from pcm.store.attempts import CREATED, LIVE
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.billing import shares
from pcm.store.tables.jobs import attempts, jobs

_USE = tuple(attempts.c[name] for name in Use._fields)
_WEIGHT = sa.case((attempts.c.cards > 0, attempts.c.cards), else_=attempts.c.nodes)
_HOLDINGS = (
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
    use: Use
    attempts: int
    cards: int
    weight: int
    unanswered: int
    """Those whose first create has had no answer."""
    job_ids: str
    """Separated by spaces."""


class Meter(NamedTuple):
    """One live attempt at a price."""

    use: Use
    job_id: str
    unit_price: Decimal
    nodes: int
    created_at: datetime
    started_at: datetime | None
    max_runtime: timedelta | None
    stopping: bool


def active_usage(tx: Transaction) -> list[ActiveUsage]:
    found = tx.run(_HOLDINGS)
    return [ActiveUsage(Use(*row[: len(_USE)]), *row[len(_USE) :]) for row in found]


def meters(tx: Transaction) -> list[Meter]:
    own = (attempts.c[name] for name in Meter._fields[1:])
    found = tx.run(sa.select(*_USE, *own).where(LIVE, attempts.c.unit_price > Decimal(0)))
    return [Meter(Use(*row[: len(_USE)]), *row[len(_USE) :]) for row in found]


def started_jobs(tx: Transaction) -> list[str]:
    """The jobs with a live attempt that has begun to run."""
    statement = sa.select(attempts.c.job_id).where(LIVE, attempts.c.started_at.is_not(None))
    return list(tx.run(statement.distinct()).scalars())


def waiting(tx: Transaction) -> list[tuple[Payer, Kind, int]]:
    """How many jobs are active and have no live attempt."""
    keys = (jobs.c.org, jobs.c.user, jobs.c.kind)
    statement = sa.select(*keys, sa.func.count()).where(
        jobs.c.state.in_([state for state in JobState if not state.final]),
        ~sa.exists().where(attempts.c.job_id == jobs.c.id, LIVE),
    )
    found = tx.run(statement.group_by(*keys))
    return [(Payer(org, user), kind, count) for org, user, kind, count in found]


def by_platform(tx: Transaction) -> Counter[str]:
    statement = sa.select(attempts.c.platform, sa.func.count()).where(LIVE)
    return Counter(dict(tx.run(statement.group_by(attempts.c.platform)).all()))


def by_sweep(tx: Transaction, sweep_ids: Sequence[str]) -> Counter[str]:
    """Each sweep's number of jobs with a live attempt."""
    if not sweep_ids:
        return Counter()
    c = attempts.c
    statement = sa.select(c.sweep_id, sa.func.count(c.job_id.distinct())).group_by(c.sweep_id)
    statement = statement.where(LIVE, among(c.sweep_id, sweep_ids))
    return Counter(dict(tx.run(statement).all()))


def add_shares(tx: Transaction, seconds: dict[Payer, float]) -> None:
    day = tx.now.date()
    rows.accumulate(tx, shares, {(day, org or "", user): s for (org, user), s in seconds.items()})


def shares_since(tx: Transaction, first: date) -> Iterator[tuple[Payer, date, float]]:
    for day, org, user, seconds in tx.run(sa.select(shares).where(shares.c.day >= first)).all():
        yield Payer(org or None, user), day, seconds
