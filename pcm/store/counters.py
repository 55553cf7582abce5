"""The running totals behind the metrics."""

from collections.abc import Mapping

import sqlalchemy as sa

from pcm.domain.monitoring.counters import Key
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.upkeep import counters


def add(tx: Transaction, amounts: Mapping[Key, float]) -> None:
    """Every writer wants the same few rows, so make this a transaction's last statement."""
    if amounts:
        rows.accumulate(tx, counters, amounts)


def every(tx: Transaction) -> dict[Key, float]:
    return {Key(*row[:-1]): row[-1] for row in tx.run(sa.select(counters))}
