"""Queries for which jobs are restarted copies of which.

Every copy is recorded against its origin, which is the first job in its chain of restarts.
"""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs, restarts


def add(tx: Transaction, originals: Mapping[str, str]) -> None:
    """Record new copies. `originals` maps each copy's id to the id of the job that it copies."""
    origins = _origins(tx, list(originals.values()))
    new = [{"job_id": copy, "origin_id": origins[original]} for copy, original in originals.items()]
    bulk.insert(tx, restarts, new)


def origin(tx: Transaction, job_id: str) -> str:
    """Return the id of the job's origin, which is the job itself if it is not a copy."""
    return _origins(tx, [job_id])[job_id]


def copies(tx: Transaction, origin_id: str) -> list[str]:
    """Return the ids of all the copies of an origin, oldest first."""
    statement = sa.select(jobs.c.id).join(restarts, restarts.c.job_id == jobs.c.id)
    statement = statement.where(restarts.c.origin_id == origin_id).order_by(jobs.c.seq)
    return list(tx.run(statement).scalars())


def _origins(tx: Transaction, job_ids: Sequence[str]) -> dict[str, str]:
    found = tx.run(sa.select(restarts).where(among(restarts.c.job_id, job_ids)))
    return {each: each for each in job_ids} | {row.job_id: row.origin_id for row in found}
