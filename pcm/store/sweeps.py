"""Queries for parameter sweeps."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.jobs.sweeps import SweepRecord, SweepSpec
from pcm.domain.states import JobState
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs, sweeps

_RECORDS = rows.select_records(sweeps, SweepRecord).order_by(sweeps.c.id)


class Point(NamedTuple):
    """One position in a sweep's grid, with its latest job and that job's state."""

    point: int
    job_id: str
    state: JobState


def add(tx: Transaction, sweep: SweepRecord, document: SweepSpec) -> bool:
    """Insert a sweep and return True, or return False if its user has already used its key."""
    insert = tx.insert(sweeps).values(vars(sweep) | {"document": document.to_json()})
    statement = insert.on_conflict_do_nothing(index_elements=["user", "key"])
    return tx.run(statement.returning(sweeps.c.id)).first() is not None


def with_key(tx: Transaction, user: str, key: str | None) -> tuple[str, SweepSpec]:
    """Return the id and the document of the user's sweep with this key, which must exist."""
    found = tx.run(sa.select(sweeps.c.id, sweeps.c.document).filter_by(user=user, key=key)).one()
    return found.id, SweepSpec.from_stored(found.document)


def get(tx: Transaction, ids: Sequence[str], *, lock: bool = False) -> dict[str, SweepRecord]:
    """Return the sweeps that exist among these ids, by id.

    With `lock`, they are locked in id order. A caller that also locks jobs must lock those first.
    """
    if not ids:
        return {}
    statement = _RECORDS.where(among(sweeps.c.id, ids))
    found = rows.fetch(
        tx, statement.with_for_update(key_share=True) if lock else statement, SweepRecord
    )
    return {sweep.id: sweep for sweep in found}


def save(tx: Transaction, pairs: Iterable[tuple[SweepRecord, SweepRecord]]) -> None:
    """Write the changed fields of (old, new) pairs of sweeps that the caller has locked."""
    rows.update_changed(tx, sweeps, "id", pairs)


def points(tx: Transaction, sweep_id: str) -> list[Point]:
    """Return the latest job of each point, in the order of the grid."""
    statement = sa.select(jobs.c.point, jobs.c.id, jobs.c.state).where(jobs.c.sweep_id == sweep_id)
    latest = {row.point: Point(*row) for row in tx.run(statement.order_by(jobs.c.seq))}
    return sorted(latest.values())


def ended(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Return those of these sweeps that have no active job."""
    active = sa.exists().where(jobs.c.sweep_id == sweeps.c.id, jobs.c.ended_at.is_(None))
    return list(tx.run(sa.select(sweeps.c.id).where(among(sweeps.c.id, ids), ~active)).scalars())
