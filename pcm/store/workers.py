"""What each running worker process stores: its own row, and that its platforms are served."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.monitoring.workers import WorkerRecord
from pcm.domain.platforms.state import Health
from pcm.store import bulk, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.platforms import platforms, workers


class ServedPlatform(NamedTuple):
    """The columns of a platform's row that a heartbeat reads."""

    name: str
    health: Health
    held_since: datetime | None
    retired: bool
    clock_skew_seconds: float | None


_SERVED = (
    sa.select(*(platforms.c[name] for name in ServedPlatform._fields))
    .where(among(platforms.c.name))
    .order_by(platforms.c.name)
)
_LOCK_SERVED = {
    wait: _SERVED.with_for_update(key_share=True, skip_locked=not wait) for wait in (False, True)
}
_EXTEND = workers.update().where(workers.c.id == sa.bindparam("worker"))


def save(tx: Transaction, worker: WorkerRecord) -> None:
    """Insert or replace a worker's row."""
    statement = tx.insert(workers).values(vars(worker))
    tx.run(statement.on_conflict_do_update(index_elements=["id"], set_=vars(worker)))


def extend(tx: Transaction, worker: WorkerRecord) -> None:
    """Do what `save` does, but write only what can change if the row exists."""
    found = tx.run(_EXTEND, worker=worker.id, alive_until=worker.alive_until, edited=worker.edited)
    if not found.rowcount:
        save(tx, worker)


def lock_platforms(tx: Transaction, names: Sequence[str], *, wait: bool) -> list[ServedPlatform]:
    """Lock and return these platforms. Without `wait`, those that are locked are left out."""
    found = tx.run(_LOCK_SERVED[wait], among=names) if names else ()
    return [ServedPlatform(*row) for row in found]


def serve_platforms(tx: Transaction, locked: Sequence[ServedPlatform], until: datetime) -> None:
    """Record that the platforms have a worker until then, and store `retired` and the skew."""
    changes = [
        {
            "name": each.name,
            "served_until": until,
            "retired": each.retired,
            "clock_skew_seconds": each.clock_skew_seconds,
        }
        for each in locked
    ]
    if changes:
        bulk.update(tx, platforms, "name", changes)


def remove(tx: Transaction, worker_id: str) -> None:
    tx.run(workers.delete().where(workers.c.id == worker_id))


def remove_predecessors(tx: Transaction, new: WorkerRecord) -> None:
    """Delete the rows of workers that have died, and of those that `new` seems to replace.

    If one of them is still running, its next heartbeat stores its row again.
    """
    replaced = sa.and_(workers.c.host == new.host, workers.c.queues == new.queues)
    # Locked rows are skipped, so that workers which start together cannot deadlock.
    old = sa.select(workers.c.id).where(sa.or_(workers.c.alive_until <= tx.now, replaced))
    tx.run(workers.delete().where(workers.c.id.in_(old.with_for_update(skip_locked=True))))


def running(tx: Transaction) -> list[WorkerRecord]:
    statement = rows.select_records(workers, WorkerRecord).where(workers.c.alive_until > tx.now)
    return rows.fetch(tx, statement.order_by(workers.c.host, workers.c.id), WorkerRecord)
