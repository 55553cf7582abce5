"""Takes and renews leases on the rows of any table with `platform`, `due_at` and `lease`.

Taking a lease moves `due_at` to the time when the lease runs out. If the worker dies, its rows
therefore become due again without any clean-up.
"""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among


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

    Return the rows as they were before the lease. `wanted` must select the `key` column, and should
    be built only once. It may use `NOW`.
    """
    due, update = _claiming(key, wanted)
    claimed = list(tx.run(due, name=platform, now=tx.now, limit=limit).mappings())
    if claimed:
        tx.run(update, among=[row[key.name] for row in claimed], lease=lease, due_at=until)
    return claimed


def renew(
    tx: Transaction, key: sa.Column[str], owned: Mapping[str, str | None], until: datetime
) -> None:
    """Extend the leases that are still owned. `owned` maps each row's key to its lease.

    Rows are updated in key order, to avoid deadlock.
    """
    for each, lease in sorted(owned.items()):
        tx.run(key.table.update().where(key == each).filter_by(lease=lease).values(due_at=until))


@lru_cache
def _claiming(key: sa.Column[str], wanted: sa.Select[Any]) -> tuple[sa.Executable, sa.Executable]:
    """Return the statement that locks the due rows, and the one that then leases them."""
    table = key.table
    due = wanted.where(table.c.platform == sa.bindparam("name"), table.c.due_at <= NOW)
    due = due.order_by(table.c.due_at).limit(sa.bindparam("limit", type_=sa.Integer))
    return due.with_for_update(skip_locked=True), table.update().where(among(key))
