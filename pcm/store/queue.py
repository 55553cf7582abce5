"""Queries for the jobs that wait for a platform, grouped by shape.

A shape is a digest of everything that placement reads from a job. Jobs of the same shape are
interchangeable to placement, and wait in order of arrival.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.reasons import Reason
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs, waits

# This is literal SQL, because with a bound parameter the planner could not use the partial index.
_UNPLACED = sa.text("unplaced > 0")

# This jumps through the index from each shape to the next, so its cost depends on the number of
# shapes and not on the length of the queue.
_HEADS = sa.text("""
    WITH RECURSIVE shapes(shape) AS (
        SELECT min(shape) FROM jobs WHERE unplaced > 0
        UNION ALL
        SELECT (SELECT min(shape) FROM jobs WHERE unplaced > 0 AND shape > shapes.shape)
        FROM shapes WHERE shape IS NOT NULL
    )
    SELECT jobs.seq, jobs.id, jobs.shape FROM shapes JOIN jobs ON jobs.seq = (
        SELECT seq FROM jobs WHERE unplaced > 0 AND shape >= shapes.shape
        ORDER BY shape, seq LIMIT 1
    )
""")
_FIRST_SHAPE = sa.select(sa.func.min(jobs.c.shape)).where(_UNPLACED)
_NEXT_OF_SHAPE = (
    sa.select(jobs.c.seq, jobs.c.id, jobs.c.shape)
    .where(_UNPLACED, jobs.c.shape == sa.bindparam("shape"), jobs.c.seq > sa.bindparam("seq"))
    .order_by(jobs.c.seq)
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_WAITS = sa.select(waits)
_DELETE_WAIT = waits.delete().where(waits.c.shape == sa.bindparam("stale"))


class Waiting(NamedTuple):
    """A job with a replica that has yet to be placed. `seq` is its order of arrival."""

    seq: int
    job_id: str
    shape: str


def is_empty(tx: Transaction) -> bool:
    """Return whether no job is waiting to be placed."""
    return tx.run(_FIRST_SHAPE).scalar() is None


def heads(tx: Transaction) -> list[Waiting]:
    """Return the oldest waiting job of each shape."""
    return [Waiting(*row) for row in tx.run(_HEADS)]


def next_of_shape(tx: Transaction, job: Waiting, limit: int) -> list[Waiting]:
    """Return the next `limit` waiting jobs of the same shape as `job`, oldest first."""
    return [
        Waiting(*row) for row in tx.run(_NEXT_OF_SHAPE, shape=job.shape, seq=job.seq, limit=limit)
    ]


def position(tx: Transaction, job_id: str, shape: str) -> int:
    """Return the job's position among the waiting jobs of its shape, counting from 1."""
    seq = tx.run(sa.select(jobs.c.seq).where(jobs.c.id == job_id)).scalar_one()
    ahead = sa.select(sa.func.count()).where(_UNPLACED, jobs.c.shape == shape, jobs.c.seq < seq)
    return int(tx.run(ahead).scalar_one()) + 1


def reasons(tx: Transaction, shapes: Sequence[str]) -> dict[str, Reason]:
    """Return the stored reason for waiting of each of these shapes that has one."""
    if not shapes:
        return {}
    return dict(tx.run(_WAITS.where(among(waits.c.shape, shapes))).all())


def set_reasons(tx: Transaction, current: Mapping[str, Reason]) -> None:
    """Replace all stored reasons with `current`, writing only the differences.

    The caller must own `Lock.PLACEMENT`.
    """
    stored = dict(tx.run(_WAITS).all())
    tx.run(
        _DELETE_WAIT,
        [{"stale": shape} for shape, reason in stored.items() if current.get(shape) != reason],
    )
    tx.run(
        waits.insert(),
        [
            {"shape": shape, "reason": reason}
            for shape, reason in current.items()
            if stored.get(shape) != reason
        ],
    )
