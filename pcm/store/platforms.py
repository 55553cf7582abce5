"""Platforms and their gates."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

import sqlalchemy as sa

from pcm.domain.kinds import Kind
from pcm.domain.platforms.state import Gate, PlatformRecord
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.platforms import gates, platforms

_RECORDS = rows.select_records(platforms, PlatformRecord).order_by(platforms.c.name)
_HELD_SINCE = sa.select(platforms.c.held_since).where(platforms.c.name == sa.bindparam("name"))
_GATES = rows.select_records(gates, Gate)


def register(tx: Transaction, records: Iterable[PlatformRecord]) -> None:
    """Add those that have no row yet."""
    ordered = sorted(records, key=lambda record: record.name)
    tx.run(tx.insert(platforms).on_conflict_do_nothing(), [vars(record) for record in ordered])


def every(tx: Transaction) -> dict[str, PlatformRecord]:
    return {record.name: record for record in rows.fetch(tx, _RECORDS, PlatformRecord)}


def get(tx: Transaction, name: str, *, lock: bool = False) -> PlatformRecord:
    statement = _RECORDS.where(platforms.c.name == name)
    if lock:
        statement = statement.with_for_update(key_share=True)
    return rows.fetch(tx, statement, PlatformRecord)[0]


def is_held(tx: Transaction, name: str) -> bool:
    return tx.run(_HELD_SINCE, name=name).scalar() is not None


def update(tx: Transaction, name: str, **values: object) -> None:
    tx.run(platforms.update().where(platforms.c.name == name).values(**values))


def reserve_call(tx: Transaction, name: str, spacing: timedelta) -> timedelta:
    """Take the rate limit's next slot, and return how far off it is."""
    statement = sa.select(platforms.c.next_call_at).where(platforms.c.name == name)
    slot = max(tx.run(statement.with_for_update(key_share=True)).scalar() or tx.now, tx.now)
    update(tx, name, next_call_at=slot + spacing)
    return slot - tx.now


def all_gates(tx: Transaction) -> list[Gate]:
    return rows.fetch(tx, _GATES, Gate)


def gate(tx: Transaction, platform: str, kind: Kind) -> Gate:
    statement = _GATES.filter_by(platform=platform, kind=kind)
    return next(iter(rows.fetch(tx, statement, Gate)), Gate(platform=platform, kind=kind))


def save_gate(tx: Transaction, new: Gate) -> None:
    statement = tx.insert(gates).values(vars(new))
    tx.run(statement.on_conflict_do_update(index_elements=["platform", "kind"], set_=vars(new)))


def reopen_gates(tx: Transaction, freed: Sequence[tuple[str, Kind]]) -> None:
    """Let the next job try at once, since a platform's limit may have room again."""
    for platform, kind in sorted(freed):
        closed = gates.update().filter_by(platform=platform, kind=kind)
        tx.run(closed.where(gates.c.closed_until > tx.now).values(closed_until=None))
