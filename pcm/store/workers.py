"""The `workers` table, in which each running worker process describes itself."""

import sqlalchemy as sa

from pcm.domain.monitoring.workers import WorkerRecord
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.platforms import workers


def save(tx: Transaction, worker: WorkerRecord) -> None:
    """Insert or replace a worker's row."""
    statement = tx.insert(workers).values(vars(worker))
    tx.run(statement.on_conflict_do_update(index_elements=["id"], set_=vars(worker)))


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
