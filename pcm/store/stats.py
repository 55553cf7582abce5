"""Counts for monitoring. Each reads an index of live work, so history adds nothing to its cost."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.states import AttemptState, JobState
from pcm.store.attempts import CREATED, LIVE
from pcm.store.database import Transaction
from pcm.store.tables.jobs import attempts, jobs


class LiveAttempts(NamedTuple):
    platform: str
    state: AttemptState
    listed: bool
    number: int
    seen_at: datetime | None
    """The earliest, of those that the platform is known to have."""


def active_jobs(tx: Transaction) -> dict[JobState, int]:
    # A count for each state, since a planner that is asked for several may read the whole table.
    active = [state for state in JobState if not state.final]
    counts = (sa.select(sa.func.count()).where(jobs.c.state == x).scalar_subquery() for x in active)
    return dict(zip(active, tx.run(sa.select(*counts)).one(), strict=True))


def first_queued_at(tx: Transaction) -> datetime | None:
    # Ordered by `seq` alone, PostgreSQL may walk all of history by the primary key to find it.
    first = sa.select(jobs.c.state, jobs.c.created_at).where(jobs.c.state >= JobState.QUEUED)
    row = tx.run(first.order_by(jobs.c.state, jobs.c.seq).limit(1)).first()
    return row.created_at if row and row.state is JobState.QUEUED else None


def unplaced_by_shape(tx: Transaction) -> dict[str, int]:
    statement = sa.select(jobs.c.shape, sa.func.count()).where(sa.text("unplaced > 0"))
    return dict(tx.run(statement.group_by(jobs.c.shape)).all())


def live_attempts(tx: Transaction) -> list[LiveAttempts]:
    c = attempts.c
    keys = (c.platform, c.state, c.listed)
    seen_at = sa.func.min(sa.func.coalesce(c.seen_at, c.created_at)).filter(CREATED)
    statement = sa.select(*keys, sa.func.count(), seen_at).where(LIVE).group_by(*keys)
    return [LiveAttempts(*row) for row in tx.run(statement)]


def failed_since(tx: Transaction, moment: datetime, limit: int) -> list[str]:
    """The latest first."""
    statement = sa.select(jobs.c.id).where(sa.text("state = 'failed'"), jobs.c.ended_at > moment)
    return list(tx.run(statement.order_by(jobs.c.ended_at.desc()).limit(limit)).scalars())
