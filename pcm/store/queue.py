"""Queries for the jobs that wait for a platform, which are grouped in lanes."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.placement.queue_source import WaitingJob
from pcm.store.columns import Interval
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs

# This is literal SQL, because with a bound parameter the planner could not use the partial indexes.
_UNPLACED = sa.text("unplaced > 0")
_LIMIT = sa.bindparam("limit", type_=sa.Integer)
_PAGE_SIZE = 100
NO_LANE = ""
"""The lane of a job from a `Client` that has been running since before lanes were added."""

_QUEUED_AT = sa.func.coalesce(jobs.c.queued_at, jobs.c.created_at)
_WAITING = sa.select(*(jobs.c[name] for name in WaitingJob._fields[:-1]), _QUEUED_AT)
_BY_ID = _WAITING.where(_UNPLACED, jobs.c.id == sa.bindparam("job_id"))
_IN_LANE = _WAITING.where(_UNPLACED, jobs.c.lane == sa.bindparam("lane")).limit(_LIMIT)
_LATER = _IN_LANE.where(jobs.c.seq > sa.bindparam("seq")).order_by(jobs.c.seq)
_LONGER = _IN_LANE.where(
    sa.tuple_(jobs.c.max_runtime, jobs.c.seq)
    > sa.tuple_(sa.bindparam("runtime", type_=Interval), sa.bindparam("seq", type_=sa.BigInteger))
).order_by(jobs.c.max_runtime, jobs.c.seq)
_MICROSECONDS = sa.cast(sa.type_coerce(jobs.c.max_runtime, sa.BigInteger), sa.Double)
_TOTALS = (
    sa.select(jobs.c.lane, sa.func.count(), sa.func.min(jobs.c.max_runtime))
    .add_columns(sa.func.sum(_MICROSECONDS))
    .where(_UNPLACED, among(jobs.c.lane))
    .group_by(jobs.c.lane)
)
# The first jobs of many lanes are read in one statement, with one index probe for each lane.
_FIRST_SEQS = "SELECT seq FROM jobs WHERE unplaced > 0 AND lane = {} ORDER BY seq LIMIT :limit"
_FRONTS = {
    True: _WAITING.where(
        sa.text(f"""seq = ANY (ARRAY(
            SELECT first.seq FROM json_array_elements_text(CAST(:lanes AS json)) AS given(id),
            LATERAL ({_FIRST_SEQS.format("given.id")}) AS first
        ))""")
    ),
    False: _WAITING.where(
        sa.text(f"""seq IN (
            SELECT first.seq FROM json_each(:lanes) AS given
            JOIN jobs AS first ON first.seq IN ({_FIRST_SEQS.format("given.value")})
        )""")
    ),
}
# This jumps through the index from each lane to the next.
_LANES_AFTER = sa.text("""
    WITH RECURSIVE found(lane, number) AS (
        SELECT min(lane), 1 FROM jobs WHERE unplaced > 0 AND lane > :after
        UNION ALL
        SELECT (SELECT min(lane) FROM jobs WHERE unplaced > 0 AND lane > found.lane), number + 1
        FROM found WHERE lane IS NOT NULL AND number < :limit
    )
    SELECT lane FROM found WHERE lane IS NOT NULL
""")
FIRST_LANE = sa.select(sa.func.min(jobs.c.lane)).where(_UNPLACED)


class LaneTotals(NamedTuple):
    size: int
    shortest: timedelta | None
    total_runtime: float
    """The sum of the jobs' `max_runtime`, in seconds."""


def is_empty(tx: Transaction) -> bool:
    """Return whether no job is waiting to be placed."""
    return tx.run(FIRST_LANE).scalar() is None


def has_other_shapes(tx: Transaction, shapes: Collection[str]) -> bool:
    """Return whether a job of none of these shapes is waiting."""
    other = sa.exists().where(_UNPLACED, jobs.c.shape.not_in(shapes))
    return bool(tx.run(sa.select(other)).scalar())


def lane_ids(tx: Transaction) -> list[str]:
    """Return every lane that has a job."""
    return list(tx.run(sa.select(jobs.c.lane).where(_UNPLACED).distinct()).scalars())


def give_missing_lanes(tx: Transaction) -> list[str]:
    """Make a lane of each shape whose jobs an earlier release has queued, and return those lanes.

    A job that is locked is left for the next call.
    """
    without = sa.select(jobs.c.seq).where(_UNPLACED, jobs.c.lane == NO_LANE).limit(_PAGE_SIZE * 10)
    chosen = jobs.c.seq.in_(without.with_for_update(key_share=True, skip_locked=True))
    statement = jobs.update().where(chosen).values(lane=jobs.c.shape).returning(jobs.c.lane)
    return list(tx.run(statement).scalars())


def lanes_after(tx: Transaction, after: str, limit: int) -> list[str]:
    """Return the next lanes that have a job, in the database's order of their ids."""
    return list(tx.run(_LANES_AFTER, after=after, limit=limit).scalars())


def get(tx: Transaction, job_id: str) -> WaitingJob | None:
    return next(iter(_fetch(tx, _BY_ID, job_id=job_id)), None)


def fronts(tx: Transaction, lanes: Sequence[str], depth: int) -> dict[str, list[WaitingJob]]:
    """Return the oldest `depth` jobs of each of these lanes that has any, the oldest first."""
    found: dict[str, list[WaitingJob]] = {}
    for job in sorted(_fetch(tx, _FRONTS[tx.postgres], lanes=json.dumps(lanes), limit=depth)):
        found.setdefault(job.lane, []).append(job)
    return found


def totals(tx: Transaction, lanes: Sequence[str]) -> dict[str, LaneTotals]:
    return {
        lane: LaneTotals(size, shortest, (microseconds or 0) / 1e6)
        for lane, size, shortest, microseconds in (tx.run(_TOTALS, among=lanes) if lanes else ())
    }


def pages_after(tx: Transaction, job: WaitingJob) -> Iterator[list[WaitingJob]]:
    """Yield the later jobs of the same lane, a page at a time."""
    while page := _fetch(tx, _LATER, lane=job.lane, seq=job.seq, limit=_PAGE_SIZE):
        yield page
        job = page[-1]


def pages_by_runtime(tx: Transaction, lane: str) -> Iterator[list[WaitingJob]]:
    """Yield those of a lane's jobs that have a `max_runtime`, the shortest first, in pages."""
    runtime: timedelta | None = timedelta(0)
    seq, limit = 0, 4
    while page := _fetch(tx, _LONGER, lane=lane, runtime=runtime, seq=seq, limit=limit):
        yield page
        runtime, seq, limit = page[-1].max_runtime, page[-1].seq, _PAGE_SIZE


def position(tx: Transaction, job: WaitingJob) -> int:
    """Return the job's position among the waiting jobs of its shape, counting from 1."""
    ahead = sa.select(sa.func.count()).where(
        _UNPLACED, jobs.c.lane == job.lane, jobs.c.shape == job.shape, jobs.c.seq < job.seq
    )
    return int(tx.run(ahead).scalar_one()) + 1


def older_than(tx: Transaction, job: WaitingJob, lanes: Sequence[str]) -> dict[str, LaneTotals]:
    """Return the totals of the jobs in these lanes that arrived before this one."""
    found = tx.run(_TOTALS.where(jobs.c.seq < job.seq), among=lanes)
    return {lane: LaneTotals(size, low, (total or 0) / 1e6) for lane, size, low, total in found}


def _fetch(tx: Transaction, statement: sa.Executable, **parameters: Any) -> list[WaitingJob]:
    return [WaitingJob(*row) for row in tx.run(statement, **parameters).all()]
