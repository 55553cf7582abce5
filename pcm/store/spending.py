"""Queries that add up a month's spending for the console's charts."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.billing.ledger import LineType
from pcm.domain.billing.quota import QuotaFilter, Subjects
from pcm.domain.cards import CPU
from pcm.domain.identity.policy import Owners
from pcm.store.columns import Interval, Money
from pcm.store.database import Transaction
from pcm.store.ledger import charged_to, total_of
from pcm.store.ownership import owned_by
from pcm.store.parameters import among
from pcm.store.tables.billing import ledger, spending

_MOST_LOOKED_UP = 100


class DailyTotal(NamedTuple):
    """The sums of the lines of one type that were written on one day, for one platform."""

    day: int
    """The day's place in the month, counting from 0."""
    platform: str
    type: LineType
    amount: Decimal
    unpriced_time: timedelta


class PayerTotal(NamedTuple):
    user: str
    org: str | None
    cost: Decimal


def by_day(
    tx: Transaction, month: str, midnights: Sequence[datetime], owners: Owners | None
) -> list[DailyTotal]:
    """Return the totals of a month's lines. `midnights` has the start of each of its days.

    A line that was written after the month had ended counts on its last day.
    """
    day = _day_among(midnights, range(len(midnights))).label("day")
    unpriced_time = sa.case((ledger.c.amount.is_(None), ledger.c.run_time))
    statement = (
        sa.select(day, ledger.c.platform, ledger.c.type)
        .add_columns(total_of(ledger.c.amount, Money), total_of(unpriced_time, Interval))
        .where(ledger.c.month == month, charged_to(owners))
        .group_by(sa.literal_column("day"), ledger.c.platform, ledger.c.type)
    )
    return [DailyTotal(*row) for row in tx.run(statement).all()]


def by_payer(tx: Transaction, month: str, owners: Owners | None) -> list[PayerTotal]:
    """Return the cost of each user's jobs for each organisation, from the running totals."""
    payer = spending.c.user, spending.c.org
    statement = sa.select(*payer, total_of(spending.c.amount, Money)).group_by(*payer)
    found = tx.run(statement.where(spending.c.month == month, owned_by(spending, owners)))
    return [PayerTotal(user, org or None, cost) for user, org, cost in found.all()]


def within(tx: Transaction, month: str, of: Subjects, narrowing: QuotaFilter) -> dict[str, Decimal]:
    """Return what these subjects, and perhaps others, were charged within the filter."""
    name = spending.c[of.scope]
    accelerator = sa.func.coalesce(sa.func.nullif(spending.c.accelerator, ""), CPU)
    filters = (
        (spending.c.kind, narrowing.kinds),
        (spending.c.platform, narrowing.platforms),
        (accelerator, narrowing.accelerators),
    )
    statement = (
        sa.select(name, total_of(spending.c.amount, Money))
        .where(spending.c.month == month, *(x.in_(values) for x, values in filters if values))
        .group_by(name)
    )
    # Looking up thousands of names takes longer than adding up the whole month.
    if len(of.names) <= _MOST_LOOKED_UP:
        statement = statement.where(among(name, of.names))
    return dict(tx.run(statement).all())


def first_month(tx: Transaction) -> str | None:
    month: str | None = tx.run(sa.select(sa.func.min(ledger.c.month))).scalar()
    return month


def _day_among(midnights: Sequence[datetime], days: range) -> sa.ColumnElement[int]:
    """Return a binary search for a line's day. SQLite has no time zones to find it with."""
    if len(days) == 1:
        return sa.literal_column(str(days[0]), sa.Integer)
    earlier, later = days[: len(days) // 2], days[len(days) // 2 :]
    return sa.case(
        (ledger.c.at < midnights[later[0]], _day_among(midnights, earlier)),
        else_=_day_among(midnights, later),
    )
