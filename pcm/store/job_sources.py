"""Queries for a job's sources: the jobs whose outputs or checkpoints it reads."""

from collections.abc import Sequence

import sqlalchemy as sa

from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.transfers import collections, sources


def add(tx: Transaction, pairs: Sequence[tuple[str, str]]) -> None:
    """Record sources, each given as (the reading job, the job whose files it reads).

    This locks the sources' collections that are ready, so that they cannot expire before the
    commit. It leaves the others alone, because workers lock those, perhaps in another order.
    """
    if not pairs:
        return
    theirs = among(collections.c.job_id, list({source for _, source in pairs}))
    tx.run(
        sa.select(collections.c.id)
        .where(theirs, collections.c.ready_at.is_not(None))
        .order_by(collections.c.id)
        .with_for_update(read=True)
    )
    bulk.insert(tx, sources, [{"job_id": job, "source_id": source} for job, source in pairs])
