"""Queries for events."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.events import Event
from pcm.domain.identity.policy import Owners
from pcm.domain.names import is_group
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.ownership import owned_by
from pcm.store.postgres_errors import USE_THE_PRIMARY
from pcm.store.tables.jobs import group_column, jobs
from pcm.store.tables.notifications import events
from pcm.store.tables.upkeep import installation

# An insert takes this table lock before it gets an id, and keeps it until its commit is visible.
_WRITERS = sa.text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'events'::regclass AND mode = 'RowExclusiveLock' AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
""")
_IS_STANDBY = sa.text("SELECT pg_is_in_recovery()")
_RECORDS = rows.select_records(events, Event)
_LAST_ID = sa.select(sa.func.max(events.c.id))
_PRUNED_TO = sa.select(installation.c.pruned_to)
_FIRST_WINDOW = 1000
# Finding the events of one job costs about as much as testing whose this many events are.
_EVENTS_PER_JOB = 4


class Selection(NamedTuple):
    """Which events to read. With no field set, it is all of them."""

    job_id: str | None = None
    """A job, or a sweep or pipeline, which stands for every job that it has had."""
    owners: Owners | None = None


def add(tx: Transaction, new: Iterable[Event]) -> None:
    """Append events. The database gives them their ids."""
    rows.append(tx, events, new)


def newest(
    tx: Transaction, selection: Selection, limit: int, before: int | None = None
) -> list[Event]:
    """Return the last `limit` selected events with ids below `before`, the newest first."""
    upto = None if before is None else before - 1
    return _read(tx, selection, 0, upto, limit, newest_first=True)


def between(
    tx: Transaction, after: int, upto: int | None, selection: Selection, limit: int
) -> list[Event]:
    """Return the first `limit` selected events with `after < id <= upto`, in id order.

    An `upto` of None means no upper bound.
    """
    return _read(tx, selection, after, upto, limit, newest_first=False)


def last_id(tx: Transaction) -> int:
    """Return the highest id of any event, or 0 if there is none."""
    return tx.run(_LAST_ID).scalar() or 0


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
    return tx.run(_PRUNED_TO).scalar() or 0


def add_after_id_gap(tx: Transaction, event: Event) -> None:
    """Add an event whose id is higher than any issued since the backup. Later ids follow it.

    A restore loses events whose ids readers may still be using as cursors. How many were lost is
    unknown, but it is fewer than the number of microseconds since 1970. That number is used as the
    id, and JSON can still represent it exactly.
    """
    new_id = max(int(tx.now.timestamp() * 1e6), last_id(tx) + 1)
    if tx.postgres:
        tx.run(
            sa.select(sa.func.setval(sa.func.pg_get_serial_sequence("events", "id"), new_id - 1))
        )
        add(tx, [event])
    else:
        tx.run(events.insert().values(vars(event) | {"id": new_id}))


def _read(
    tx: Transaction,
    selection: Selection,
    after: int,
    upto: int | None,
    limit: int,
    *,
    newest_first: bool,
) -> list[Event]:
    """Return up to `limit` selected events with `after < id <= upto`, from either end.

    Some owners' events can be found by going through their jobs, which is quick if they have few.
    They can also be found by testing each event in order, which is quick if they have many, or if
    the range is short. The database cannot tell which is the case. So this tests growing windows
    of events, until it has enough or until going through the jobs would cost less than a window.
    """
    job_id, owners = selection
    found: list[Event] = []

    def fetch(low: int, high: int | None, key: Any, *conditions: Any) -> list[Event]:
        statement = _RECORDS.where(events.c.id > low, *_about(job_id), *conditions)
        if high is not None:
            statement = statement.where(events.c.id <= high)
        statement = statement.order_by(key.desc() if newest_first else key)
        return rows.fetch_many(tx, statement.limit(limit - len(found)), Event)

    if owners is None:
        return fetch(after, upto, events.c.id)
    owned = owned_by(jobs, owners)
    owned_jobs = sa.select(jobs.c.id).where(owned)
    is_owned = sa.select(owned).where(jobs.c.id == events.c.job_id).scalar_subquery()
    last, window = last_id(tx), _FIRST_WINDOW
    upto = last if upto is None else min(upto, last)
    while after < upto and len(found) < limit:
        one_job_too_many = owned_jobs.offset(window // _EVENTS_PER_JOB).limit(1)
        if upto - after > window and tx.run(one_job_too_many).first() is None:
            # Adding 0 keeps the database from reading all events in the order of their index.
            return found + fetch(after, upto, events.c.id + 0, events.c.job_id.in_(owned_jobs))
        if newest_first:
            found += fetch(max(after, upto - window), upto, events.c.id, is_owned)
            upto -= window
        else:
            found += fetch(after, min(upto, after + window), events.c.id, is_owned)
            after += window
        window *= 4
    return found


def _about(job_id: str | None) -> list[sa.ColumnElement[bool]]:
    if job_id is None:
        return []
    if is_group(job_id):
        return [events.c.job_id.in_(sa.select(jobs.c.id).where(group_column(job_id) == job_id))]
    return [events.c.job_id == job_id]
