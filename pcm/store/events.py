"""Queries for events."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.events import Event
from pcm.domain.identity.policy import Owners
from pcm.domain.names import SWEEP_PREFIX
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.ownership import owned_by
from pcm.store.postgres_errors import USE_THE_PRIMARY
from pcm.store.tables.jobs import jobs
from pcm.store.tables.notifications import events
from pcm.store.tables.upkeep import installation

# An insert takes this table lock before it gets an id, and keeps it until its commit is visible.
_WRITERS = sa.text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'events'::regclass AND mode = 'RowExclusiveLock' AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
""")
_IS_STANDBY = sa.text("SELECT pg_is_in_recovery()")


class Selection(NamedTuple):
    """Which events to read. With no field set, it is all of them."""

    job_id: str | None = None
    """A job, or a sweep, which stands for every job that it has had."""
    owners: Owners | None = None


def add(tx: Transaction, new: Iterable[Event]) -> None:
    """Append events. The database gives them their ids."""
    rows.append(tx, events, new)


def newest(
    tx: Transaction, selection: Selection, limit: int, before: int | None = None
) -> list[Event]:
    """Return the last `limit` selected events with ids below `before`, the newest first."""
    statement = _select(selection)
    if before is not None:
        statement = statement.where(events.c.id < before)
    return rows.fetch(tx, statement.order_by(events.c.id.desc()).limit(limit), Event)


def between(
    tx: Transaction, after: int, upto: int | None, selection: Selection, limit: int
) -> list[Event]:
    """Return the first `limit` selected events with `after < id <= upto`, in id order.

    An `upto` of None means no upper bound.
    """
    statement = _select(selection).where(events.c.id > after)
    if upto is not None:
        statement = statement.where(events.c.id <= upto)
    return rows.fetch(tx, statement.order_by(events.c.id).limit(limit), Event)


def writers(tx: Transaction) -> set[str]:
    """Return the ids of the open transactions that have written to the events table.

    On SQLite the set is always empty, because events there commit in the order of their ids.
    Raises `DatabaseUnavailable` on a standby, which cannot see the primary's open transactions.
    """
    if not tx.postgres:
        return set()
    if tx.run(_IS_STANDBY).scalar():
        raise DatabaseUnavailable(
            f"the database is a standby, where the event feed could skip events; {USE_THE_PRIMARY}"
        )
    return set(tx.run(_WRITERS).scalars())


def last_before(tx: Transaction, moment: datetime) -> int:
    """Return the highest id of any event before this time, or 0 if there is none."""
    statement = sa.select(events.c.id).where(events.c.at < moment).order_by(events.c.id.desc())
    return tx.run(statement.limit(1)).scalar() or 0


def pruned_to(tx: Transaction) -> int:
    """Return the highest id of any pruned event, or 0 if none has been pruned."""
    return tx.run(sa.select(installation.c.pruned_to)).scalar() or 0


def add_after_id_gap(tx: Transaction, event: Event) -> None:
    """Add an event whose id is higher than any issued since the backup. Later ids follow it.

    A restore loses events whose ids readers may still be using as cursors. How many were lost is
    unknown, but it is fewer than the number of microseconds since 1970. That number is used as the
    id, and JSON can still represent it exactly.
    """
    newest = tx.run(sa.select(sa.func.max(events.c.id))).scalar() or 0
    new_id = max(int(tx.now.timestamp() * 1e6), newest + 1)
    if tx.postgres:
        tx.run(
            sa.select(sa.func.setval(sa.func.pg_get_serial_sequence("events", "id"), new_id - 1))
        )
        add(tx, [event])
    else:
        tx.run(events.insert().values(vars(event) | {"id": new_id}))


def _select(selection: Selection) -> sa.Select[Any]:
    job_id, owners = selection
    statement = rows.select_records(events, Event)
    if owners is not None:
        owned_jobs = sa.select(jobs.c.id).where(owned_by(jobs, owners))
        statement = statement.where(events.c.job_id.in_(owned_jobs))
    if job_id is None:
        return statement
    if job_id.startswith(SWEEP_PREFIX):
        sweep_jobs = sa.select(jobs.c.id).where(jobs.c.sweep_id == job_id)
        return statement.where(events.c.job_id.in_(sweep_jobs))
    return statement.where(events.c.job_id == job_id)
