"""The jobs that wait for a platform, grouped by shape."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.reasons import Reason
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs, waits

# Spelt out, because a bound parameter would hide the partial index from the planner.
_UNPLACED = sa.text("unplaced > 0")

# Hops through the index from each shape to the next, so it costs the same for any length of queue.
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
_BEHIND = (
    sa.select(jobs.c.seq, jobs.c.id, jobs.c.shape)
    .where(_UNPLACED, jobs.c.shape == sa.bindparam("shape"), jobs.c.seq > sa.bindparam("seq"))
    .order_by(jobs.c.seq)
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_WAITS = sa.select(waits)
_FORGET = waits.delete().where(waits.c.shape == sa.bindparam("stale"))


class Waiting(NamedTuple):
    seq: int
    job_id: str
    shape: str


def is_empty(tx: Transaction) -> bool:
    return tx.run(_FIRST_SHAPE).scalar() is None


def heads(tx: Transaction) -> list[Waiting]:
    """The oldest job of each shape."""
    return [Waiting(*row) for row in tx.run(_HEADS)]


def behind(tx: Transaction, job: Waiting, limit: int) -> list[Waiting]:
    """The next jobs of the same shape, the oldest first."""
    return [Waiting(*row) for row in tx.run(_BEHIND, shape=job.shape, seq=job.seq, limit=limit)]


def position(tx: Transaction, job_id: str, shape: str) -> int:
    """The job's place in the line of its shape, from 1."""
    seq = tx.run(sa.select(jobs.c.seq).where(jobs.c.id == job_id)).scalar_one()
    ahead = sa.select(sa.func.count()).where(_UNPLACED, jobs.c.shape == shape, jobs.c.seq < seq)
    return int(tx.run(ahead).scalar_one()) + 1


def reasons(tx: Transaction, shapes: Sequence[str]) -> dict[str, Reason]:
    if not shapes:
        return {}
    return dict(tx.run(_WAITS.where(among(waits.c.shape, shapes))).all())


def set_reasons(tx: Transaction, current: Mapping[str, Reason]) -> None:
    """Replace every shape's reason, writing only what changed."""
    stored = dict(tx.run(_WAITS).all())
    tx.run(
        _FORGET,
        [{"stale": shape} for shape, reason in stored.items() if current.get(shape) != reason],
    )
    tx.run(
        waits.insert(),
        [
            {"shape": shape, "reason": why}
            for shape, why in current.items()
            if stored.get(shape) != why
        ],
    )
