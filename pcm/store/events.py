"""Events."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from pcm.domain.events import Event
from pcm.domain.names import SWEEP_PREFIX
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.jobs import jobs
from pcm.store.tables.notifications import events
from pcm.store.tables.upkeep import installation

# An insert takes this lock before it draws an id, and keeps it until its commit is visible.
_WRITERS = sa.text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'events'::regclass AND mode = 'RowExclusiveLock' AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
""")


def add(tx: Transaction, new: Iterable[Event]) -> None:
    rows.append(tx, events, new)


def latest(tx: Transaction, job_id: str | None, limit: int | None) -> list[Event]:
    """The last events, in the order written."""
    return rows.fetch(tx, _of(job_id).order_by(events.c.id.desc()).limit(limit), Event)[::-1]


def between(
    tx: Transaction, after: int, upto: int | None, job_id: str | None, limit: int | None
) -> list[Event]:
    statement = _of(job_id).where(events.c.id > after)
    if upto is not None:
        statement = statement.where(events.c.id <= upto)
    return rows.fetch(tx, statement.order_by(events.c.id).limit(limit), Event)


def writers(tx: Transaction) -> set[str]:
    """The open transactions that have written events. SQLite's commit in the order of their ids."""
    return set(tx.run(_WRITERS).scalars()) if tx.postgres else set()


def last_before(tx: Transaction, moment: datetime) -> int:
    statement = sa.select(events.c.id).where(events.c.at < moment).order_by(events.c.id.desc())
    return tx.run(statement.limit(1)).scalar() or 0


def pruned_to(tx: Transaction) -> int:
    return tx.run(sa.select(installation.c.pruned_to)).scalar() or 0


def add_after_id_gap(tx: Transaction, event: Event) -> None:
    """Add an event whose id is past any that was given out since the backup, and go on from it.

    Readers hold those lost ids as cursors. How many there were is unknown, but it is fewer than
    the microseconds since 1970, which a JSON number still holds exactly.
    """
    newest = tx.run(sa.select(sa.func.max(events.c.id))).scalar() or 0
    leap = max(int(tx.now.timestamp() * 1e6), newest + 1)
    if tx.postgres:
        tx.run(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence("events", "id"), leap - 1)))
        add(tx, [event])
    else:
        tx.run(events.insert().values(vars(event) | {"id": leap}))


def _of(job_id: str | None) -> sa.Select[Any]:
    """A sweep's events are those of all the jobs it has had."""
    statement = rows.select_records(events, Event)
    if job_id is None:
        return statement
    if job_id.startswith(SWEEP_PREFIX):
        own = sa.select(jobs.c.id).where(jobs.c.sweep_id == job_id)
        return statement.where(events.c.job_id.in_(own))
    return statement.where(events.c.job_id == job_id)
