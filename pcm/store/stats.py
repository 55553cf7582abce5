"""Counts jobs and attempts for monitoring.

Each query reads an index of live or recent work, so its cost does not grow as ended jobs pile up.
"""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.states import AttemptState, JobState
from pcm.store.attempts import CREATED, LIVE
from pcm.store.database import Transaction
from pcm.store.tables.jobs import attempts, jobs


class LiveAttempts(NamedTuple):
    """The number of live attempts that have the same platform, state and `listed` flag."""

    platform: str
    state: AttemptState
    listed: bool
    number: int
    seen_at: datetime | None
    """The earliest time at which one of them was last seen, among those with a remote id."""


def active_jobs(tx: Transaction) -> dict[JobState, int]:
    """Return the number of jobs in each state that is not final."""
    # Each state has its own subquery, because the planner may scan the whole table if one query
    # asks for several states.
    active = [state for state in JobState if not state.final]
    counts = (sa.select(sa.func.count()).where(jobs.c.state == x).scalar_subquery() for x in active)
    return dict(zip(active, tx.run(sa.select(*counts)).one(), strict=True))


def first_queued_at(tx: Transaction) -> datetime | None:
    """Return when the oldest queued job was created, or None if no job is queued."""
    # This orders by state too, so that it uses `jobs_by_state`. If it ordered by `seq` alone,
    # PostgreSQL might walk through every ended job by the primary key.
    first = sa.select(jobs.c.state, jobs.c.created_at).where(jobs.c.state >= JobState.QUEUED)
    row = tx.run(first.order_by(jobs.c.state, jobs.c.seq).limit(1)).first()
    return row.created_at if row and row.state is JobState.QUEUED else None


def unplaced_by_lane(tx: Transaction) -> dict[str, int]:
    """Return the number of jobs of each lane that wait to be placed."""
    statement = sa.select(jobs.c.lane, sa.func.count()).where(sa.text("unplaced > 0"))
    return dict(tx.run(statement.group_by(jobs.c.lane)).all())


def live_attempts(tx: Transaction) -> list[LiveAttempts]:
    """Return the counts of live attempts, grouped by platform, state and `listed`."""
    columns = attempts.c
    keys = (columns.platform, columns.state, columns.listed)
    seen_at = sa.func.min(sa.func.coalesce(columns.seen_at, columns.created_at)).filter(CREATED)
    statement = sa.select(*keys, sa.func.count(), seen_at).where(LIVE).group_by(*keys)
    return [LiveAttempts(*row) for row in tx.run(statement)]


def failed_since(tx: Transaction, moment: datetime, limit: int) -> list[str]:
    """Return the ids of up to `limit` jobs that failed after this time, latest first."""
    statement = sa.select(jobs.c.id).where(sa.text("state = 'failed'"), jobs.c.ended_at > moment)
    return list(tx.run(statement.order_by(jobs.c.ended_at.desc()).limit(limit)).scalars())
