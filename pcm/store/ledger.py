"""The ledger, and the totals that are kept beside it."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pcm.domain.ledger import Line
from pcm.domain.quota import Use
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables import installation, ledger, spending


def add(tx: Transaction, lines: Sequence[Line]) -> None:
    rows.append(tx, ledger, lines)
    totals: dict[tuple[str, ...], Decimal] = {}
    for line in lines:
        if line.amount:
            key = (line.month, *(part or "" for part in line.use))
            totals[key] = totals.get(key, Decimal(0)) + line.amount
    rows.accumulate(tx, spending, totals)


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
