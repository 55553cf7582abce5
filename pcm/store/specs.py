"""Queries for the catalogue's specs, and for the platform queues that they belong to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from pcm.domain.catalogue.spec_search import queue_of
from pcm.domain.catalogue.specs import Queue, Shelf, Spec
from pcm.store import catalogue_edits, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.catalogue import queues, specs

_RECORDS = rows.select_records(specs, Spec).order_by(specs.c.id)
_QUEUE_KEY = ("platform", "centre", "queue", "accelerator", "card")


def search(tx: Transaction, *, lock: bool = False, **equal: object) -> list[Spec]:
    """Return the specs whose columns have the given values, in id order.

    A value of None matches anything. With `lock`, the specs are locked in that order.
    """
    wanted = {k: v for k, v in equal.items() if v is not None}
    statement = _RECORDS.filter_by(**wanted) if wanted else _RECORDS
    return rows.fetch_many(tx, statement.with_for_update() if lock else statement, Spec)


def get(tx: Transaction, ids: Sequence[int], *, lock: bool = False) -> list[Spec]:
    """Return those of the specs that exist, in id order. With `lock`, they are locked in it."""
    statement = _RECORDS.where(among(specs.c.id, ids))
    return rows.fetch_many(tx, statement.with_for_update() if lock else statement, Spec)


def add(tx: Transaction, new: Iterable[Spec]) -> list[Spec]:
    """Insert specs and any queues that are new, and return the specs with their ids.

    The caller must have locked the platform's row.
    """
    if not (wanted := list(new)):
        return []
    catalogue_edits.note(tx)
    values = [
        {name: value for name, value in vars(spec).items() if name != "id"} | {"queue_id": queue}
        for spec, queue in zip(wanted, _queue_ids(tx, wanted), strict=True)
    ]
    ids = tx.run(specs.insert().returning(specs.c.id, sort_by_parameter_order=True), values)
    return [replace(spec, id=id_) for spec, id_ in zip(wanted, ids.scalars(), strict=True)]


def save(tx: Transaction, pairs: Sequence[tuple[Spec, Spec]]) -> None:
    """Store (old, new) pairs of locked specs. One whose card has changed moves to that queue."""
    if any(old != new for old, new in pairs):
        catalogue_edits.note(tx)
    rows.update_changed(tx, specs, "id", pairs)
    moved = [new for old, new in pairs if queue_of(old) != queue_of(new)]
    for spec, queue in zip(moved, _queue_ids(tx, moved), strict=True):
        tx.run(specs.update().where(specs.c.id == spec.id).values(queue_id=queue))


def list_queues(tx: Transaction, platform: str | None) -> list[Queue]:
    """Return the queues that have at least one spec, on one platform or (for None) on all."""
    key, count = [queues.c[name] for name in _QUEUE_KEY], sa.func.count
    offered = count().filter(specs.c.available, specs.c.status == Shelf.ON)
    statement = sa.select(queues.c.id, *key, count(), count().filter(specs.c.available), offered)
    statement = statement.join_from(queues, specs).group_by(queues.c.id, *key)
    if platform is not None:
        statement = statement.where(queues.c.platform == platform)
    return [Queue(*row) for row in tx.run(statement.order_by(queues.c.id))]


def _queue_ids(tx: Transaction, of_specs: Sequence[Spec]) -> list[int]:
    """Return the id of each spec's queue, inserting the queues that do not exist yet."""
    if not of_specs:
        return []
    keys = [queue_of(spec) for spec in of_specs]
    values = [dict(zip(_QUEUE_KEY, key, strict=True)) for key in sorted(set(keys))]
    tx.run(tx.insert(queues).on_conflict_do_nothing(), values)
    statement = sa.select(queues.c.id, *(queues.c[name] for name in _QUEUE_KEY))
    ids = {tuple(key): id_ for id_, *key in tx.run(statement)}
    return [ids[key] for key in keys]
