"""Which jobs are copies of which. A copy of a copy is recorded under the first job of all."""

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.tables.jobs import jobs, restarts


def add(tx: Transaction, job_id: str, origin_id: str) -> None:
    tx.run(restarts.insert().values(job_id=job_id, origin_id=origin_id))


def origin(tx: Transaction, job_id: str) -> str:
    return tx.run(sa.select(restarts.c.origin_id).filter_by(job_id=job_id)).scalar() or job_id


def copies(tx: Transaction, origin_id: str) -> list[str]:
    """The oldest first."""
    statement = sa.select(jobs.c.id).join(restarts, restarts.c.job_id == jobs.c.id)
    statement = statement.where(restarts.c.origin_id == origin_id).order_by(jobs.c.seq)
    return list(tx.run(statement).scalars())
