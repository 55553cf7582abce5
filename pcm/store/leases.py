"""Takes and renews leases on the rows of any table with `platform`, `due_at` and `lease`.

Taking a lease moves `due_at` to the time when the lease runs out. If the worker dies, its rows
therefore become due again without any clean-up.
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
    """Lock and lease the rows of `wanted` that have been due longest, skipping locked rows.

    Return the rows as they were before the lease. `wanted` must select the `key` column.
    """
    table = key.table
    due = wanted.where(table.c.platform == platform, table.c.due_at <= tx.now)
    due = due.order_by(table.c.due_at).limit(limit).with_for_update(skip_locked=True)
    claimed = list(tx.run(due).mappings())
    if claimed:
        these = among(key, [row[key.name] for row in claimed])
        tx.run(table.update().where(these).values(lease=lease, due_at=until))
    return claimed


def renew(
    tx: Transaction, key: sa.Column[str], owned: Mapping[str, str | None], until: datetime
) -> None:
    """Extend the leases that are still owned. `owned` maps each row's key to its lease.

    Rows are updated in key order, to avoid deadlock.
    """
    for each, lease in sorted(owned.items()):
        tx.run(key.table.update().where(key == each).filter_by(lease=lease).values(due_at=until))
