"""Locks the jobs whose time limits are due, without waiting for anyone."""

from collections.abc import Sequence

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs

_AVAILABLE = (
    sa.select(jobs.c.id).where(among(jobs.c.id)).with_for_update(key_share=True, skip_locked=True)
)


def lock_available(tx: Transaction, job_ids: Sequence[str]) -> list[str]:
    """Lock those of the jobs that no other transaction has locked, and return their ids."""
    return list(tx.run(_AVAILABLE, among=job_ids).scalars())
