"""Queries for the lanes that are first in line for a platform, among all that wait for it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.fairness import AGEING
from pcm.domain.placement.lanes import Lane
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.placing import lanes

_HAS_JOBS = lanes.c.jobs > 0
_STORED_OWNERS = sa.type_coerce(lanes.c.owners, sa.Text)


class Backlog(NamedTuple):
    """The lanes that wait for exactly the same owners' limits, in sum."""

    key: str
    """The owners as they are stored, by which `leading` finds the lanes."""
    owners: tuple[Owner, ...]
    jobs: int


def backlogs(tx: Transaction) -> list[Backlog]:
    jobs = sa.cast(sa.func.sum(lanes.c.jobs), sa.BigInteger)
    statement = sa.select(_STORED_OWNERS.label("key"), lanes.c.owners, jobs).where(_HAS_JOBS)
    return [Backlog(*row) for row in tx.run(statement.group_by(lanes.c.owners))]


def jobs_by_owner(tx: Transaction) -> Counter[Owner]:
    """Return how many jobs wait for each owner's limits. A job may wait for several."""
    found: Counter[Owner] = Counter()
    for backlog in backlogs(tx):
        found.update(dict.fromkeys(backlog.owners, backlog.jobs))
    return found


def leading(
    tx: Transaction, keys: Sequence[str], depth: int, users: Collection[str] | None = None
) -> list[Lane]:
    """Return each payer's first `depth` lanes in these backlogs, for these users or for all.

    A payer's lanes are ranked as `FairQueue` ranks them, apart from reservations.
    """
    columns = lanes.c
    has_aged = columns.since <= tx.now - AGEING
    rank = sa.func.row_number().over(
        partition_by=(columns.user, columns.org),
        order_by=(
            sa.case((columns.prioritized, columns.first_seq)).nulls_last(),
            sa.case((has_aged, columns.since)).nulls_last(),
            sa.case((has_aged, 0), else_=-columns.priority),
            columns.first_seq,
        ),
    )
    ranked = sa.select(columns.id, rank.label("rank")).where(_HAS_JOBS, among(_STORED_OWNERS, keys))
    if users is not None:
        ranked = ranked.where(among(columns.user, list(users)))
    first = ranked.subquery()
    chosen = columns.id.in_(sa.select(first.c.id).where(first.c.rank <= depth))
    statement = sa.select(*(columns[name] for name in Lane._fields)).where(chosen)
    return [Lane(*row) for row in tx.run(statement).all()]
