"""Queries for the running totals behind the metrics."""

from collections.abc import Mapping

import sqlalchemy as sa

from pcm.domain.monitoring.counters import Key
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.upkeep import counters


def add(tx: Transaction, amounts: Mapping[Key, float]) -> None:
    """Add amounts to the totals.

    Every writer locks the same few rows here, so this should be a transaction's last statement.
    """
    if amounts:
        rows.accumulate(tx, counters, amounts)


def every(tx: Transaction) -> dict[Key, float]:
    """Return every total by its key."""
    return {Key(*row[:-1]): row[-1] for row in tx.run(sa.select(counters))}
