"""Queries for schedules. A writer locks a schedule before any job."""

from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.schedules.records import ScheduleRecord
from pcm.store import rows
from pcm.store.columns import UtcDateTime
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.schedules import schedules

CLOCK_CORRECTION = timedelta(hours=3)
"""A clock that goes back by more than this was wrong before. After a smaller step, PCM waits."""

IS_DUE = schedules.c.next_at <= NOW
PLANNED_BY_WRONG_CLOCK = sa.and_(
    schedules.c.next_at.is_not(None),
    schedules.c.planned_at > sa.bindparam("far_ahead", type_=UtcDateTime),
)

_RECORDS = rows.select_records(schedules, ScheduleRecord)
_KEYS = sa.select(schedules.c.user, schedules.c.name)
# A list does not show the documents, which may be large.
_WITHOUT_DOCUMENTS = sa.select(*(x for x in schedules.c if x is not schedules.c.document))


class ScheduleKey(NamedTuple):
    user: str
    name: str


def far_ahead(tx: Transaction) -> datetime:
    """Return the parameter of `PLANNED_BY_WRONG_CLOCK`."""
    return tx.now + CLOCK_CORRECTION


def with_work(tx: Transaction, limit: int) -> list[ScheduleKey]:
    """Return the schedules that have been due longest, and those that must be planned again."""
    statement = _KEYS.where(IS_DUE | PLANNED_BY_WRONG_CLOCK).order_by(schedules.c.next_at)
    found = tx.run(statement.limit(limit), now=tx.now, far_ahead=far_ahead(tx))
    return [ScheduleKey(*row) for row in found]


def lock(tx: Transaction, key: ScheduleKey, *, wait: bool = True) -> ScheduleRecord | None:
    """Lock and return a schedule. Without `wait`, one that is locked already counts as missing."""
    statement = _RECORDS.filter_by(**key._asdict()).with_for_update(skip_locked=not wait)
    return next(iter(rows.fetch(tx, statement, ScheduleRecord)), None)


def listed(tx: Transaction, user: str | None) -> list[ScheduleRecord]:
    """Return one user's schedules or everybody's, by user and name, with empty documents."""
    statement = _WITHOUT_DOCUMENTS.where(sa.true() if user is None else schedules.c.user == user)
    found = [ScheduleRecord(**row, document={}) for row in tx.run(statement).mappings()]
    return sorted(found, key=lambda each: (each.user, each.name))


def count(tx: Transaction, user: str) -> int:
    return int(tx.run(sa.select(sa.func.count()).where(schedules.c.user == user)).scalar_one())


def put(tx: Transaction, record: ScheduleRecord) -> None:
    """Store a schedule, in place of any that its user has under the same name."""
    insert = tx.insert(schedules).values(vars(record))
    tx.run(insert.on_conflict_do_update(index_elements=["user", "name"], set_=vars(record)))


def update(tx: Transaction, key: ScheduleKey, **values: object) -> None:
    tx.run(schedules.update().filter_by(**key._asdict()).values(values))


def remove(tx: Transaction, key: ScheduleKey) -> None:
    tx.run(schedules.delete().filter_by(**key._asdict()))


def mark_restored(tx: Transaction) -> None:
    tx.run(schedules.update().values(restored_at=tx.now))
