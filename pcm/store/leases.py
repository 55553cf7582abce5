"""Claims on the rows of any table that has `platform`, `due_at` and `lease`.

A claim moves `due_at` to the lease's end, so a dead worker's rows fall due again by themselves.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.parameters import among


def claim(
    tx: Transaction,
    key: sa.Column[str],
    wanted: sa.Select[Any],
    platform: str,
    *,
    lease: str,
    until: datetime,
    limit: int,
) -> list[sa.RowMapping]:
    """The rows of `wanted` that have been due longest, as they were. It must select `key`."""
    table = key.table
    due = wanted.where(table.c.platform == platform, table.c.due_at <= tx.now)
    due = due.order_by(table.c.due_at).limit(limit).with_for_update(skip_locked=True)
    claimed = list(tx.run(due).mappings())
    if claimed:
        these = among(key, [row[key.name] for row in claimed])
        tx.run(table.update().where(these).values(lease=lease, due_at=until))
    return claimed


def renew(
    tx: Transaction, key: sa.Column[str], held: Mapping[str, str | None], until: datetime
) -> None:
    """Extend the leases, given by key, that are still held. The order prevents deadlock."""
    for each, lease in sorted(held.items()):
        tx.run(key.table.update().where(key == each).filter_by(lease=lease).values(due_at=until))
