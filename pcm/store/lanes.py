"""Queries for what the lanes of the queue wait for. Writers must own `Lock.PLACEMENT`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.fairness import AGEING, Payer
from pcm.domain.placement.lanes import Lane
from pcm.domain.placement.standing import Rivals
from pcm.domain.reasons import Reason
from pcm.store import bulk, queue
from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among, joined
from pcm.store.tables.placing import lanes, waits

EMPTY_LANES_KEPT = 1000
"""For how many passes an empty lane's row stays. A worker further behind reads every lane."""

WAITING = (lanes.c.jobs > 0) & (lanes.c.examined_in >= 0)
"""Selects the lanes that have jobs, for a query that reads most of them.

The second condition is always true. It offers PostgreSQL an index, without which the penalty for a
sequential scan would drown all other costs, and it would sort where hashing is much faster.
"""

_RECORDS = sa.select(*(lanes.c[name] for name in Lane._fields))
_HAS_JOBS = lanes.c.jobs > 0
_EXAMINED_AFTER = _RECORDS.where(lanes.c.examined_in > sa.bindparam("number"))
_BY_ID = _RECORDS.where(among(lanes.c.id))
_DUE = (
    sa.select(lanes.c.id)
    .where(lanes.c.due_at <= NOW)
    .order_by(lanes.c.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_DELETE = lanes.delete().where(among(lanes.c.id))
_DELETE_EMPTY = lanes.delete().where(
    sa.text("jobs = 0"), lanes.c.examined_in < sa.bindparam("number")
)
_REASONS = sa.select(waits).where(among(waits.c.shape))
_DELETE_REASONS = waits.delete().where(among(waits.c.shape))


def examined_after(tx: Transaction, pass_number: int) -> list[Lane]:
    """Return the lanes that later passes have stored, including those that are now empty."""
    return [Lane(*row) for row in tx.run(_EXAMINED_AFTER, number=pass_number).all()]


def get(tx: Transaction, ids: Sequence[str]) -> list[Lane]:
    return [Lane(*row) for row in tx.run(_BY_ID, among=ids).all()] if ids else []


def some(tx: Transaction, limit: int) -> list[Lane]:
    """Return any `limit` of the lanes that have jobs."""
    return [Lane(*row) for row in tx.run(_RECORDS.where(_HAS_JOBS).limit(limit)).all()]


def due(tx: Transaction, limit: int) -> list[str]:
    return list(tx.run(_DUE, now=tx.now, limit=limit).scalars())


def save(tx: Transaction, new: Collection[Lane], reasons: Mapping[str, Reason]) -> None:
    """Replace these lanes and their reasons. A lane that `reasons` leaves out gets none."""
    if not new:
        return
    ids = [lane.id for lane in new]
    tx.run(_DELETE, among=ids)
    bulk.insert(tx, lanes, [lane._asdict() | {"owners": lane.owners()} for lane in new])
    tx.run(_DELETE_REASONS, among=ids)
    bulk.insert(tx, waits, [{"shape": key, "reason": value} for key, value in reasons.items()])


def remove_empty(tx: Transaction, pass_number: int) -> None:
    tx.run(_DELETE_EMPTY, number=pass_number - EMPTY_LANES_KEPT)


def reasons(tx: Transaction, lane_ids: Sequence[str]) -> dict[str, Reason]:
    """Return the stored reason for waiting of each of these lanes that has one."""
    return dict(tx.run(_REASONS, among=lane_ids).all()) if lane_ids else {}


def set_every_reason(tx: Transaction, reason: Reason | None) -> None:
    """Give all lanes that have jobs this reason, or with None remove all reasons."""
    if reason is None:
        tx.run(waits.delete())
        return
    tx.run(waits.delete().where(waits.c.reason != reason))
    have_it = set(tx.run(sa.select(waits.c.shape)).scalars())
    missing = (lane for lane in queue.lane_ids(tx) if lane not in have_it)
    bulk.insert(tx, waits, [{"shape": lane, "reason": reason} for lane in missing])


class RivalFilter(NamedTuple):
    owners: Collection[Owner]
    """Lanes count if they wait for one of these."""
    without: Sequence[str]
    """The ids of lanes to leave out."""
    aged_before: datetime
    """Lanes that began to age before this, and have aged, are counted apart."""
    own: Payer


def rivals(tx: Transaction, which: RivalFilter) -> tuple[list[Rivals], list[Lane]]:
    """Return each other payer's competing lanes in sum, and the competing lanes of `which.own`."""
    columns, own = lanes.c, which.own
    counted = [WAITING, ~among(columns.id, which.without)]
    if all(owner.level in ("user", "sweep") for owner in which.owners):
        counted.append(columns.user == own.user)
    is_own = sa.and_(columns.user == own.user, columns.org.is_not_distinct_from(own.org))
    stored = sa.type_coerce(columns.owners, sa.Text)
    own_ids = joined(sa.case((is_own, columns.id)), " ")
    groups = sa.select(stored.label("text"), columns.owners, own_ids).where(*counted)
    shared = {
        text: ids or ""
        for text, owners, ids in tx.run(groups.group_by(columns.owners))
        if not set(owners).isdisjoint(which.owners)
    }
    if not shared:
        return [], []
    has_aged = columns.since < min(which.aged_before, tx.now - AGEING)
    totals = sa.select(
        columns.org,
        columns.user,
        columns.prioritized,
        sa.func.min(columns.first_seq),
        *(
            sa.cast(sa.func.sum(each), sa.Double)
            for each in (columns.jobs, columns.jobs * columns.weight, columns.total_runtime)
        ),
        sa.func.count().filter(has_aged),
        sa.func.count().filter(columns.shortest.is_(None)),
    ).group_by(columns.org, columns.user, columns.prioritized)
    others = [
        Rivals(Payer(org, user), prioritized, seq, int(jobs), weight, runtime, aged, unlimited > 0)
        for org, user, prioritized, seq, jobs, weight, runtime, aged, unlimited in tx.run(
            totals.where(*counted, among(stored, list(shared)), ~is_own)
        ).all()
    ]
    return others, get(tx, " ".join(shared.values()).split())
