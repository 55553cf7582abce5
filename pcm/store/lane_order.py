"""Queries for the lanes that wait for a platform, and for their order."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.fairness import AGEING
from pcm.domain.placement.lanes import Lane
from pcm.store.columns import TypedJson
from pcm.store.database import Transaction
from pcm.store.lanes import WAITING
from pcm.store.parameters import among
from pcm.store.tables.placing import lanes

_NO_NEEDS = sa.literal_column("'[]'", lanes.c.needs.type)
_WITHOUT_NEEDS = sa.select(
    *(_NO_NEEDS if name == "needs" else lanes.c[name] for name in Lane._fields)
).where(among(lanes.c.id))


class RankedLane(NamedTuple):
    id: str
    user: str
    jobs: int
    rank: int
    """Its place among its payer's lanes, from 1."""


def jobs_by_owner(tx: Transaction) -> Counter[Owner]:
    """Return how many jobs wait for each owner's limits. A job may wait for several."""
    jobs = sa.cast(sa.func.sum(lanes.c.jobs), sa.BigInteger)
    found: Counter[Owner] = Counter()
    for owners, count in tx.run(sa.select(lanes.c.owners, jobs).where(WAITING).group_by("owners")):
        found.update(dict.fromkeys(owners, count))
    return found


def waiting_for(tx: Transaction, owner: Owner) -> list[RankedLane]:
    """Return the lanes that wait for an owner's limits.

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
    # Quotes within a name are escaped, so an owner's JSON can be found only as a whole item.
    position = sa.func.strpos if tx.postgres else sa.func.instr
    has_owner = position(columns.owners, sa.literal(owner, TypedJson(Owner))) > 0
    statement = sa.select(columns.id, columns.user, columns.jobs, rank).where(WAITING, has_owner)
    return [RankedLane(*row) for row in tx.run(statement).all()]


def without_needs(tx: Transaction, ids: Sequence[str]) -> dict[str, Lane]:
    """Return these lanes by id. `needs` is most of a row, and has no bearing on the order."""
    return {row.id: Lane(*row) for row in tx.run(_WITHOUT_NEEDS, among=ids).all()}
