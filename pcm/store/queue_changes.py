"""The changes that the scheduler has yet to look at.

Whoever changes the queue, frees room or edits a rule adds a row in the same transaction. A pass
reads the rows before anything else, so it sees the effects of all those that it deletes.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum

import sqlalchemy as sa

from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.lanes import QueueChange
from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.placing import queue_changes

_LANES_PER_ROW = 50
_ROWS_AT_ONCE = 100


class Urgency(IntEnum):
    """Keeps a large batch, or a change of the rules, from delaying single jobs."""

    AT_ONCE = 0
    LARGE_BATCH = 1
    NEW_RULES = 2
    ALL_RULES = 3


_NEXT = (
    sa.select(queue_changes.c.id, queue_changes.c.change)
    .order_by(queue_changes.c.urgency, queue_changes.c.id)
    .limit(_ROWS_AT_ONCE)
)
_DELETE = queue_changes.delete().where(among(queue_changes.c.id))
ANY = sa.exists().select_from(queue_changes)


def note(
    tx: Transaction,
    *,
    lanes: Iterable[str] = (),
    freed: Iterable[Owner] = (),
    known_from_pass: int | None = None,
    urgency: Urgency | None = None,
) -> None:
    """Record that these lanes have changed, and that these owners may have more room."""
    lane_ids, owners = list(dict.fromkeys(lanes)), tuple(freed)
    if urgency is None:
        urgency = Urgency.LARGE_BATCH if len(lane_ids) > _LANES_PER_ROW else Urgency.AT_ONCE
    starts = range(0, len(lane_ids), _LANES_PER_ROW)
    changes = [
        (urgency, QueueChange(lanes=tuple(lane_ids[x : x + _LANES_PER_ROW]))) for x in starts
    ]
    if owners:
        changes.append(
            (Urgency.AT_ONCE, QueueChange(freed=owners, known_from_pass=known_from_pass))
        )
    _add(tx, changes)


def note_new_rules(tx: Transaction, owners: Sequence[Owner] | None = None) -> None:
    """Record that the rules for these users and organisations, or for everyone, have changed."""
    if owners is None or owners:
        change = QueueChange(new_rules=tuple(owners or ()), all_rules=owners is None)
        _add(tx, [(Urgency.AT_ONCE, change)])


def next_rows(tx: Transaction) -> tuple[list[tuple[int, QueueChange]], bool]:
    """Return the most urgent changes with their ids, and whether there may be more."""
    found = [(row.id, row.change) for row in tx.run(_NEXT)]
    return found, len(found) == _ROWS_AT_ONCE


def remove(tx: Transaction, ids: Sequence[int]) -> None:
    if ids:
        tx.run(_DELETE, among=ids)


def remove_all(tx: Transaction, urgency: Urgency) -> None:
    tx.run(queue_changes.delete().where(queue_changes.c.urgency == urgency))


def _add(tx: Transaction, changes: Sequence[tuple[Urgency, QueueChange]]) -> None:
    bulk.insert(tx, queue_changes, [{"urgency": int(a), "change": b} for a, b in changes])
