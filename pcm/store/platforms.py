"""Queries for platforms, and for the gates that pace new jobs onto them."""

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
    """Insert the platforms that have no row yet, in name order to avoid deadlock."""
    ordered = sorted(records, key=lambda record: record.name)
    tx.run(tx.insert(platforms).on_conflict_do_nothing(), [vars(record) for record in ordered])


def every(tx: Transaction) -> dict[str, PlatformRecord]:
    """Return all stored platforms by name, including retired ones."""
    return {record.name: record for record in rows.fetch(tx, _RECORDS, PlatformRecord)}


def get(tx: Transaction, name: str, *, lock: bool = False) -> PlatformRecord:
    """Return a platform, which must have a row. With `lock`, lock that row."""
    statement = _RECORDS.where(platforms.c.name == name)
    if lock:
        statement = statement.with_for_update(key_share=True)
    return rows.fetch(tx, statement, PlatformRecord)[0]


def is_held(tx: Transaction, name: str) -> bool:
    """Return whether the platform is on hold: unreachable, throttling or rejecting the login."""
    return tx.run(_HELD_SINCE, name=name).scalar() is not None


def update(tx: Transaction, name: str, **values: object) -> None:
    """Set the given columns of a platform's row."""
    tx.run(platforms.update().where(platforms.c.name == name).values(**values))


def reserve_call(tx: Transaction, name: str, spacing: timedelta) -> timedelta:
    """Reserve the next slot under the rate limit, and return how long to wait for it.

    This locks the platform's row.
    """
    statement = sa.select(platforms.c.next_call_at).where(platforms.c.name == name)
    slot = max(tx.run(statement.with_for_update(key_share=True)).scalar() or tx.now, tx.now)
    update(tx, name, next_call_at=slot + spacing)
    return slot - tx.now


def all_gates(tx: Transaction) -> list[Gate]:
    """Return every stored gate."""
    return rows.fetch(tx, _GATES, Gate)


def gate(tx: Transaction, platform: str, kind: Kind) -> Gate:
    """Return the gate for one kind of job on a platform, or a new open gate if none is stored."""
    statement = _GATES.filter_by(platform=platform, kind=kind)
    return next(iter(rows.fetch(tx, statement, Gate)), Gate(platform=platform, kind=kind))


def save_gate(tx: Transaction, new: Gate) -> None:
    """Insert or replace a gate."""
    statement = tx.insert(gates).values(vars(new))
    tx.run(statement.on_conflict_do_update(index_elements=["platform", "kind"], set_=vars(new)))


def reopen_gates(tx: Transaction, freed: Sequence[tuple[str, Kind]]) -> None:
    """Open the closed gates of these (platform, kind) pairs, sorted to avoid deadlock.

    Call this when remote jobs have ended: the platform may have room again, so the next job should
    try at once.
    """
    for platform, kind in sorted(freed):
        closed = gates.update().filter_by(platform=platform, kind=kind)
        tx.run(closed.where(gates.c.closed_until > tx.now).values(closed_until=None))
