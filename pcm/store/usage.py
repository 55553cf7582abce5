"""Queries for what live attempts use, and for the past use that fair share is based on.

Current use is counted from the attempts every time, so it cannot get out of step with them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.billing.quota import Scope, Subjects, UsageKey
from pcm.domain.catalogue.specs import Spec
from pcm.domain.identity.policy import Owners
from pcm.domain.kinds import Kind
from pcm.domain.placement import fairness
from pcm.domain.placement.consumption import Consumption, Occupant, Owner, millicores
from pcm.domain.placement.fairness import Payer
from pcm.domain.states import JobState
from pcm.store import rows
from pcm.store.attempts import CREATED, LIVE
from pcm.store.database import Transaction
from pcm.store.ownership import owned_by
from pcm.store.parameters import among, joined
from pcm.store.tables.billing import shares
from pcm.store.tables.jobs import attempts, jobs

_USE = tuple(attempts.c[name] for name in UsageKey._fields)
_NO_USER = sa.literal_column("''", sa.Text)
_WEIGHT = sa.case((attempts.c.cards > 0, attempts.c.cards), else_=attempts.c.nodes)


def _sum(values: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    return sa.cast(sa.func.sum(values), sa.BigInteger)


_TOTALS = (
    sa.func.count(),
    _sum(attempts.c.cards),
    joined(attempts.c.job_id, " "),
)
_ACTIVE_USAGE = sa.select(*_USE, *_TOTALS).where(LIVE).group_by(*_USE)
_OF_SUBJECTS = {
    Scope.USER: among(attempts.c.user),
    Scope.ORG: sa.and_(attempts.c.org.is_not(None), among(attempts.c.org)),
}
# An organisation's totals are not divided among its users.
_ACTIVE_USAGE_OF = {
    Scope.USER: _ACTIVE_USAGE.where(_OF_SUBJECTS[Scope.USER]),
    Scope.ORG: sa.select(_NO_USER, *_USE[1:], *_TOTALS)
    .where(LIVE, _OF_SUBJECTS[Scope.ORG])
    .group_by(*_USE[1:]),
}
_SIZE = (attempts.c.nodes, attempts.c.cpu, attempts.c.memory_bytes)
_PLATFORM_TOTALS = (
    sa.select(attempts.c.platform, attempts.c.card, sa.func.count(), _sum(attempts.c.cards))
    .add_columns(
        sa.func.sum(sa.func.round(attempts.c.cpu * 1000) * attempts.c.nodes),
        sa.func.sum(sa.cast(attempts.c.memory_bytes, sa.Double) * attempts.c.nodes),
    )
    .where(LIVE, among(attempts.c.platform))
    .group_by(attempts.c.platform, attempts.c.card)
)
_SENT_WITH = (attempts.c.platform, attempts.c.kind, attempts.c.spec, *_SIZE)
_UNANSWERED = (
    sa.select(*_SENT_WITH, sa.func.count())
    .where(attempts.c.due_at.is_not(None), ~CREATED, attempts.c.tries == 0)
    .group_by(*_SENT_WITH)
)
_OCCUPANTS = {
    level: sa.select(*_USE, attempts.c.card, attempts.c.cards, *_SIZE)
    .add_columns(attempts.c.started_at, attempts.c.max_runtime)
    .where(LIVE, attempts.c[level].is_not(None), attempts.c[level] == sa.bindparam("name"))
    for level in ("user", "org", "platform")
}
_LIVE_WEIGHTS = (
    sa.select(attempts.c.org, attempts.c.user, _sum(_WEIGHT))
    .where(LIVE)
    .group_by(attempts.c.org, attempts.c.user)
)
_BY_SWEEP = (
    sa.select(attempts.c.sweep_id, sa.func.count(attempts.c.job_id.distinct()))
    .where(LIVE, attempts.c.sweep_id.is_not(None), among(attempts.c.sweep_id))
    .group_by(attempts.c.sweep_id)
)


class Unanswered(NamedTuple):
    """Attempts of one size that have had no answer to their first create."""

    platform: str
    kind: Kind
    spec: Spec
    nodes: int
    cpu: float | None
    memory_bytes: int | None
    attempts: int


class ActiveUsage(NamedTuple):
    """The totals of the live attempts that have the same `UsageKey`."""

    use: UsageKey
    attempts: int
    cards: int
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


_PRICED = sa.select(*_USE, *(attempts.c[name] for name in PricedAttempt._fields[1:])).where(
    LIVE, attempts.c.unit_price > Decimal(0)
)
_PRICED_OF = {scope: _PRICED.where(condition) for scope, condition in _OF_SUBJECTS.items()}


def active_usage(tx: Transaction, of: Subjects | None = None) -> list[ActiveUsage]:
    """Return the live attempts' totals by user, organisation, kind, platform and accelerator.

    With `of`, only those subjects' attempts count, and an organisation's totals have the user "".
    """
    found = tx.run(_ACTIVE_USAGE_OF[of.scope], among=of.names) if of else tx.run(_ACTIVE_USAGE)
    return [ActiveUsage(UsageKey(*row[: len(_USE)]), *row[len(_USE) :]) for row in found.all()]


def priced_attempts(tx: Transaction, of: Subjects | None = None) -> list[PricedAttempt]:
    """Return the live attempts whose price is above zero, of these subjects or of all."""
    found = tx.run(_PRICED_OF[of.scope], among=of.names) if of else tx.run(_PRICED)
    return [PricedAttempt(UsageKey(*row[: len(_USE)]), *row[len(_USE) :]) for row in found.all()]


def platform_totals(
    tx: Transaction, names: Sequence[str]
) -> Iterator[tuple[str, Consumption, int]]:
    """Yield what the live attempts on these platforms take up, and their number, for each card."""
    for platform, card, count, cards, cores, memory in tx.run(_PLATFORM_TOTALS, among=names).all():
        anyone = UsageKey("", None, Kind.TRAIN, platform, None)
        yield (
            platform,
            Consumption(anyone, card, cards, round(cores or 0), round(memory or 0)),
            count,
        )


def unanswered(tx: Transaction) -> list[Unanswered]:
    return [Unanswered(*row) for row in tx.run(_UNANSWERED).all()]


def occupants(tx: Transaction, owner: Owner) -> list[Occupant]:
    """Return the live attempts of a user, an organisation or a platform."""
    found = []
    for row in tx.run(_OCCUPANTS[owner.level], name=owner.name).all():
        *use, card, cards, nodes, cpu, memory, started_at, max_runtime = row
        cores, memory = millicores(cpu) * nodes, (memory or 0) * nodes
        consumption = Consumption(UsageKey(*use), card, cards, cores, memory)
        found.append(Occupant(consumption, started_at, max_runtime))
    return found


def started_jobs(tx: Transaction, owners: Owners | None) -> list[str]:
    """Return the ids of the jobs with a live attempt that has started to run."""
    statement = sa.select(attempts.c.job_id).where(LIVE, attempts.c.started_at.is_not(None))
    return list(tx.run(statement.where(owned_by(attempts, owners)).distinct()).scalars())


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


def cards_by_platform(tx: Transaction) -> defaultdict[str, dict[str, int]]:
    """Return how many cards of each model live attempts use on each platform."""
    keys = (attempts.c.platform, attempts.c.card)
    statement = sa.select(*keys, _sum(attempts.c.cards)).where(LIVE, attempts.c.cards > 0)
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for platform, card, count in tx.run(statement.group_by(*keys).order_by(*keys)):
        found[platform][card or "unknown"] = count
    return found


def by_spec(tx: Transaction, platforms: Sequence[str]) -> Counter[int]:
    """Return the number of live attempts on each spec of these platforms, by the spec's id."""
    statement = sa.select(attempts.c.spec, sa.func.count()).group_by(attempts.c.spec)
    found: Counter[int] = Counter()
    # An attempt keeps a copy of its spec, so one spec has several if its price has changed.
    for spec, count in tx.run(statement.where(LIVE, among(attempts.c.platform, platforms))):
        found[spec.id] += count
    return found


def by_sweep(tx: Transaction, sweep_ids: Sequence[str]) -> Counter[str]:
    """Return, for each of these sweeps, the number of its jobs that have a live attempt."""
    return Counter(dict(tx.run(_BY_SWEEP, among=sweep_ids).all()) if sweep_ids else {})


def add_shares(tx: Transaction, seconds: dict[Payer, float]) -> None:
    """Add weighted seconds of use to each payer's total for today (in UTC)."""
    day = tx.now.date()
    rows.accumulate(
        tx, shares, {(day, org or "", user): amount for (org, user), amount in seconds.items()}
    )


def recent_use(tx: Transaction) -> Counter[Payer | str]:
    """Return the recent use of each payer and each group, by which fair share orders the queue."""
    today = tx.now.date()
    ended = tx.run(_decayed_shares(today))
    return fairness.recent_use(
        [(Payer(org or None, user), today, seconds) for org, user, seconds in ended.all()],
        [(Payer(org, user), weight) for org, user, weight in tx.run(_LIVE_WEIGHTS).all()],
        today,
    )


@lru_cache(maxsize=1)
def _decayed_shares(today: date) -> sa.Executable:
    """The database adds up the days, of which there may be 28 for each of thousands of payers."""
    days = [today - timedelta(age) for age in range(fairness.USE_WINDOW.days + 1)]
    decay = sa.case({day: fairness.decay(day, today) for day in days}, value=shares.c.day, else_=1)
    statement = sa.select(shares.c.org, shares.c.user, sa.func.sum(shares.c.seconds * decay))
    return statement.where(shares.c.day >= days[-1]).group_by(shares.c.org, shares.c.user)
