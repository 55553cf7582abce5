"""Queries for the gates that pace new jobs onto platforms.

To avoid deadlock, writers lock gates in the order of their keys.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from pcm.domain.kinds import Kind
from pcm.domain.platforms.gates import Gate
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.platforms import gates

_KEY = tuple(gates.primary_key)
_RECORDS = rows.select_records(gates, Gate).order_by(*_KEY)
_ON_PLATFORM = _RECORDS.where(gates.c.platform == sa.bindparam("name"))
_LOCKED = _ON_PLATFORM.with_for_update()
_UPDATE = gates.update().where(*(column == sa.bindparam(f"old_{column.name}") for column in _KEY))
_CLOSED = (
    sa.select(*_KEY)
    .where(gates.c.closed_until > NOW)
    .where(sa.tuple_(gates.c.platform, gates.c.kind).in_(sa.bindparam("freed", expanding=True)))
    .order_by(*_KEY)
    .with_for_update()
)
_REOPEN = gates.update().where(sa.tuple_(*_KEY).in_(_CLOSED)).values(closed_until=None)


def every(tx: Transaction) -> list[Gate]:
    return rows.fetch_many(tx, _RECORDS, Gate)


def on_platform(tx: Transaction, name: str, *, lock: bool = False) -> list[Gate]:
    return rows.fetch(tx, _LOCKED if lock else _ON_PLATFORM, Gate, name=name)


def save(tx: Transaction, new: Gate) -> None:
    """Insert or replace a gate."""
    key = {f"old_{column.name}": getattr(new, column.name) for column in _KEY}
    if not tx.run(_UPDATE, None, **key, **vars(new)).rowcount:
        statement = tx.insert(gates).values(vars(new))
        tx.run(statement.on_conflict_do_update(index_elements=_KEY, set_=vars(new)))


def remove(tx: Transaction, gate: Gate) -> None:
    tx.run(gates.delete().filter_by(platform=gate.platform, kind=gate.kind, size=gate.size))


def reopen(tx: Transaction, freed: Sequence[tuple[str, Kind]]) -> None:
    """Open the closed gates of these (platform, kind) pairs.

    Call this when remote jobs have ended: the platform may have room again, so the next job should
    try at once.
    """
    if freed:
        tx.run(_REOPEN, freed=list(freed), now=tx.now)
