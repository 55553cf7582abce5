"""The ledger, and the totals that are kept beside it."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pcm.domain.billing.chargeback import Grouping, UsageTotal
from pcm.domain.billing.ledger import LedgerLine, LineType
from pcm.domain.billing.quota import Use
from pcm.domain.money import MAX_AMOUNT
from pcm.store import rows
from pcm.store.columns import Interval, Money
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.billing import ledger, spending
from pcm.store.tables.upkeep import installation

# Far past any budget, and short of overflowing, which would keep attempts from ending.
_MOST_SPENT = MAX_AMOUNT * 4


def add(tx: Transaction, new: Sequence[LedgerLine]) -> None:
    rows.append(tx, ledger, new)
    sums: dict[tuple[str, ...], Decimal] = {}
    for line in new:
        if line.amount and line.type is not LineType.TWIN:
            key = (line.month, *(part or "" for part in line.use))
            sums[key] = min(sums.get(key, Decimal(0)) + line.amount, _MOST_SPENT)
    rows.accumulate(tx, spending, sums, _MOST_SPENT)


def lines(
    tx: Transaction, *, job_id: str | None = None, month: str | None = None
) -> list[LedgerLine]:
    """In the order in which they were written."""
    statement = rows.select_records(ledger, LedgerLine).order_by(ledger.c.id)
    if job_id is not None:
        statement = statement.where(ledger.c.job_id == job_id)
    if month is not None:
        statement = statement.where(ledger.c.month == month)
    return rows.fetch(tx, statement, LedgerLine)


def corrections(tx: Transaction, job_ids: Sequence[str]) -> dict[str, Decimal]:
    """Their sum, for each of the jobs that has any."""
    c = ledger.c
    statement = sa.select(c.job_id, _sum(c.amount, Money)).group_by(c.job_id)
    statement = statement.where(among(c.job_id, job_ids), c.type == LineType.CORRECTION)
    return dict(tx.run(statement).all()) if job_ids else {}


def totals(tx: Transaction, month: str, by: Grouping) -> list[UsageTotal]:
    c = ledger.c
    figures = (
        sa.func.count(c.job_id.distinct()).label("jobs"),
        _sum(c.run_time, Interval).label("time"),
        _sum(sa.type_coerce(c.run_time, sa.BigInteger) * c.cards, Interval).label("card_time"),
        _sum(c.amount, Money).label("cost"),
        _sum(sa.case((c.type == LineType.CORRECTION, c.amount)), Money).label("corrections"),
        _sum(sa.case((c.estimated, c.run_time)), Interval).label("estimated_time"),
        _sum(sa.case((c.amount.is_(None), c.run_time)), Interval).label("unpriced_time"),
    )
    keys = [c[by.field].label("subject"), *([c.job_name] if by is Grouping.JOB else [])]
    nobody: dict[str, Any] = {"subject": None}
    found = []
    for operator in (False, True):
        groups = [] if operator and by.pays else keys
        whose = c.type == LineType.TWIN if operator else c.type != LineType.TWIN
        statement = sa.select(*groups, *figures).where(c.month == month, whose).group_by(*groups)
        found += [
            UsageTotal(month=month, group_by=by, operator=operator, **(nobody | dict(row)))
            for row in tx.run(statement).mappings()
            if row["jobs"]
        ]
    return found


def spent(tx: Transaction, month: str) -> dict[Use, Decimal]:
    found = tx.run(sa.select(spending).where(spending.c.month == month))
    return {
        Use(user, org or None, kind, platform, accelerator or None): amount
        for _, user, org, kind, platform, accelerator, amount in found
    }


def zone(tx: Transaction) -> tzinfo:
    """The time zone in which months begin."""
    name = tx.run(sa.select(installation.c.timezone)).scalar_one()
    return ZoneInfo(name) if name else UTC


def set_zone(tx: Transaction, name: str) -> None:
    tx.run(installation.update().values(timezone=name))


def _sum(values: sa.ColumnElement[Any], kind: type[Money | Interval]) -> sa.ColumnElement[Any]:
    total = sa.func.sum(sa.type_coerce(values, sa.BigInteger))
    return sa.type_coerce(sa.cast(sa.func.coalesce(total, 0), sa.BigInteger), kind)
