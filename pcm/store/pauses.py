"""Counts the jobs that are kept out of the queue for a while, because they are backing off."""

import sqlalchemy as sa

from pcm.domain.states import JobState
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.jobs import jobs

_PAUSED = sa.select(sa.func.count()).where(
    jobs.c.alarm_at > NOW,
    jobs.c.state == JobState.QUEUED,
    jobs.c.unplaced == 0,
    jobs.c.blockers == 0,
)


def count(tx: Transaction) -> int:
    """Return how many queued jobs wait for nothing but the end of a pause."""
    paused: int = tx.run(_PAUSED, now=tx.now).scalar_one()
    return paused
