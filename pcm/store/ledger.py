"""Queries for the ledger, and for the monthly spending totals that are kept with it."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pcm.domain.billing.chargeback import Grouping, UsageTotal
from pcm.domain.billing.ledger import LedgerLine, LineType
from pcm.domain.billing.quota import Scope, Subjects, UsageKey
from pcm.domain.identity.policy import Owners
from pcm.domain.money import MAX_AMOUNT
from pcm.store import rows
from pcm.store.columns import Interval, Money
from pcm.store.database import Transaction
from pcm.store.ownership import owned_by
from pcm.store.parameters import among
from pcm.store.tables.billing import ledger, spending
from pcm.store.tables.upkeep import installation

# Spending totals are capped at this. It is far above any budget, and low enough not to overflow the
# column. An overflow would fail the transaction that ends an attempt.
_MAX_SPENT = MAX_AMOUNT * 4

_USE = tuple(spending.c[name] for name in UsageKey._fields)
_IN_MONTH = spending.c.month == sa.bindparam("month")
_SPENT = sa.select(*_USE, spending.c.amount).where(_IN_MONTH)
# The sum of an organisation's capped totals could overflow, so PostgreSQL's wider type is kept.
_ORG_TOTAL = sa.type_coerce(sa.func.sum(sa.type_coerce(spending.c.amount, sa.BigInteger)), Money)
_SPENT_OF = {
    Scope.USER: _SPENT.where(among(spending.c.user)),
    Scope.ORG: sa.select(sa.literal_column("''"), *_USE[1:], _ORG_TOTAL)
    .where(_IN_MONTH, among(spending.c.org))
    .group_by(*_USE[1:]),
}
_TIME_ZONE = sa.select(installation.c.timezone)


def add(tx: Transaction, new: Sequence[LedgerLine]) -> None:
    """Append lines to the ledger, and add their amounts to the `spending` totals.

    Lines for duplicates (`twin`) are the operator's cost, and do not count as spending.
    """
    rows.append(tx, ledger, new)
    sums: dict[tuple[str, ...], Decimal] = {}
    for line in new:
        if line.amount and line.type is not LineType.TWIN:
            key = (line.month, *(part or "" for part in line.use))
            sums[key] = min(sums.get(key, Decimal(0)) + line.amount, _MAX_SPENT)
    rows.accumulate(tx, spending, sums, _MAX_SPENT)


def lines(
    tx: Transaction,
    *,
    job_id: str | None = None,
    month: str | None = None,
    owners: Owners | None = None,
    after: int | None = None,
    limit: int | None = None,
) -> list[LedgerLine]:
    """Return the lines of a job, of a month, or of both, in the order they were written."""
    statement = rows.select_records(ledger, LedgerLine).order_by(ledger.c.id).limit(limit)
    statement = statement.where(charged_to(owners))
    if after is not None:
        statement = statement.where(ledger.c.id > after)
    if job_id is not None:
        statement = statement.where(ledger.c.job_id == job_id)
    if month is not None:
        statement = statement.where(ledger.c.month == month)
    return rows.fetch(tx, statement, LedgerLine)


def corrections_of(job_id: sa.ColumnElement[str]) -> sa.ColumnElement[Any]:
    """Return a subquery for the sum of a job's corrections, which is null if it has none."""
    columns = ledger.c
    statement = sa.select(total_of(columns.amount, Money)).group_by(columns.job_id)
    wanted = columns.job_id == job_id, columns.type == LineType.CORRECTION
    return statement.where(*wanted).scalar_subquery()


def totals(
    tx: Transaction, month: str, by: Grouping, owners: Owners | None = None
) -> list[UsageTotal]:
    """Return a month's totals for each group, followed by the operator's for duplicates.

    When grouping by user or organisation, the operator has a single total with no subject.
    """
    columns = ledger.c
    figures = (
        sa.func.count(columns.job_id.distinct()).label("jobs"),
        total_of(columns.run_time, Interval).label("time"),
        total_of(sa.type_coerce(columns.run_time, sa.BigInteger) * columns.cards, Interval).label(
            "card_time"
        ),
        total_of(columns.amount, Money).label("cost"),
        total_of(sa.case((columns.type == LineType.CORRECTION, columns.amount)), Money).label(
            "corrections"
        ),
        total_of(sa.case((columns.estimated, columns.run_time)), Interval).label("estimated_time"),
        total_of(sa.case((columns.amount.is_(None), columns.run_time)), Interval).label(
            "unpriced_time"
        ),
    )
    keys = [columns[by.field].label("subject"), *([columns.job_name] if by is Grouping.JOB else [])]
    no_subject: dict[str, Any] = {"subject": None}
    found = []
    for operator in (False, True):
        groups = [] if operator and by.is_payer else keys
        paid_by = columns.type == LineType.TWIN if operator else columns.type != LineType.TWIN
        statement = (
            sa.select(*groups, *figures)
            .where(columns.month == month, paid_by, charged_to(owners))
            .group_by(*groups)
        )
        found += [
            UsageTotal(month=month, group_by=by, operator=operator, **(no_subject | dict(row)))
            for row in tx.run(statement).mappings()
            if row["jobs"]
        ]
    return found


def charged_to(owners: Owners | None) -> sa.ColumnElement[bool]:
    """Select the lines that these owners pay for, which a duplicate's is not. None selects all."""
    return owned_by(ledger, owners) & (ledger.c.type != LineType.TWIN) if owners else sa.true()


def spent(tx: Transaction, month: str, of: Subjects | None = None) -> dict[UsageKey, Decimal]:
    """Return a month's spending by user, organisation, kind, platform and accelerator.

    With `of`, only those subjects' spending counts, and an organisation's totals have the user "".
    """
    statement = _SPENT_OF[of.scope] if of else _SPENT
    found = tx.run(statement, month=month, among=of.names if of else ()).all()
    return {
        UsageKey(user, org or None, kind, platform, accelerator or None): amount
        for user, org, kind, platform, accelerator, amount in found
    }


def zone(tx: Transaction) -> tzinfo:
    """Return the installation's time zone, which decides when a month begins (default UTC)."""
    name = tx.run(_TIME_ZONE).scalar_one()
    return ZoneInfo(name) if name else UTC


def set_zone(tx: Transaction, name: str) -> None:
    """Store the name of the installation's time zone."""
    tx.run(installation.update().values(timezone=name))


def total_of(values: sa.ColumnElement[Any], kind: type[Money | Interval]) -> sa.ColumnElement[Any]:
    """Return an SQL sum that is read as `kind`, and is 0 rather than null for no rows."""
    total = sa.func.sum(sa.type_coerce(values, sa.BigInteger))
    return sa.type_coerce(sa.cast(sa.func.coalesce(total, 0), sa.BigInteger), kind)
