"""Queries for a job's sources: the jobs whose outputs or checkpoints it reads."""

from collections.abc import Iterable

import sqlalchemy as sa

from pcm.domain.transfers.outputs import Folder, OutputState
from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.tables.transfers import collections, sources


def add(tx: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    """Record sources, each given as (the reading job, the job whose files it reads)."""
    bulk.insert(tx, sources, [{"job_id": job, "source_id": source} for job, source in pairs])


def collection_state(tx: Transaction, attempt: str, folder: Folder) -> OutputState | None:
    """Return the state of the collection of an attempt's folder, or None if none has begun."""
    statement = sa.select(collections.c.state).filter_by(attempt=attempt, folder=folder)
    return tx.run(statement).scalar()
