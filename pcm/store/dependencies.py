"""Which jobs wait for which."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.states import JobState
from pcm.store.database import Transaction
from pcm.store.tables import dependencies, jobs


class Outcome(NamedTuple):
    job_id: str
    after_id: str
    state: JobState


def add(tx: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    tx.run(dependencies.insert(), [{"job_id": job, "after_id": after} for job, after in pairs])


def decided(tx: Transaction, limit: int) -> list[Outcome]:
    """Dependencies whose earlier job has ended."""
    awaited = tx.run(sa.select(dependencies.c.after_id).distinct()).scalars().all()
    if not awaited:
        return []
    statement = sa.select(dependencies.c.job_id, dependencies.c.after_id, jobs.c.state).where(
        tx.among(jobs.c.id, awaited),
        jobs.c.ended_at.is_not(None),
        dependencies.c.after_id == jobs.c.id,
    )
    return [Outcome(*row) for row in tx.run(statement.limit(limit))]


def take(tx: Transaction, after_id: str, job_ids: Sequence[str]) -> list[str]:
    """Remove dependencies, and return the jobs whose own had not been taken already."""
    these = (dependencies.c.after_id == after_id, tx.among(dependencies.c.job_id, job_ids))
    return list(
        tx.run(dependencies.delete().where(*these).returning(dependencies.c.job_id)).scalars()
    )
