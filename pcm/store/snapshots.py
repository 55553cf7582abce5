"""Reads and writes the records of snapshots.

Whoever makes a job or a pin depend on a snapshot first takes a shared lock on its row. Expiry skips
locked rows, so it waits for nobody, and these locks have no place in the store's order.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.transfers.snapshots import SnapshotState, WorkdirSnapshot
from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs
from pcm.store.tables.snapshots import snapshot_jobs, snapshot_pins, snapshots

_ROW = snapshots.c
# As a literal, the state lets the database use the partial index.
_IS_STORED = sa.text("snapshots.state = 'stored'")


class UserDigest(NamedTuple):
    user: str
    digest: str


def stored_ids(
    tx: Transaction, wanted: Collection[UserDigest], *, lock: bool = False
) -> dict[UserDigest, str]:
    """Return the id of each of these that is stored. With `lock`, those cannot expire meanwhile."""
    if not wanted:
        return {}
    statement = sa.select(_ROW.user, _ROW.digest, _ROW.id).where(
        _IS_STORED,
        among(_ROW.user, list({each.user for each in wanted})),
        among(_ROW.digest, list({each.digest for each in wanted})),
    )
    found = tx.run(statement.with_for_update(read=True) if lock else statement)
    return {key: row.id for row in found if (key := UserDigest(row.user, row.digest)) in wanted}


def renew(tx: Transaction, user: str, digest: str) -> tuple[str, WorkdirSnapshot] | None:
    """Record a use of a stored snapshot, and return it with its id, or else None."""
    statement = snapshots.update().where(_IS_STORED).filter_by(user=user, digest=digest)
    row = tx.run(
        statement.values(used_at=tx.now).returning(_ROW.id, _ROW.files, _ROW.bytes)
    ).first()
    return (row.id, WorkdirSnapshot(digest, row.files, row.bytes)) if row else None


def begin_upload(tx: Transaction, snapshot_id: str, user: str, snapshot: WorkdirSnapshot) -> None:
    facts = {"id": snapshot_id, "user": user, "state": SnapshotState.UPLOADING, "used_at": tx.now}
    tx.run(snapshots.insert().values(vars(snapshot) | facts))


def finish_upload(tx: Transaction, snapshot_id: str) -> bool:
    """Make an upload the stored snapshot of its digest. Return False if the upload has expired.

    If another upload of the same snapshot finished first, this one expires instead.
    """
    unfinished = snapshots.delete().filter_by(id=snapshot_id, state=SnapshotState.UPLOADING)
    if (row := tx.run(unfinished.returning(snapshots)).mappings().first()) is None:
        return False
    # Unlike an update, an insert can give way to the row that already has the digest.
    for state in (SnapshotState.STORED, SnapshotState.EXPIRED):
        values = {**row, "state": state, "used_at": tx.now}
        tx.run(tx.insert(snapshots).values(values).on_conflict_do_nothing())
    return True


def add_jobs(tx: Transaction, uses: Iterable[tuple[str, str]]) -> None:
    """Record pairs of a snapshot's id and a job's id."""
    bulk.insert(tx, snapshot_jobs, [{"snapshot_id": each, "job_id": job} for each, job in uses])


def add_pins(tx: Transaction, holder: str, snapshot_ids: Iterable[str]) -> None:
    bulk.insert(tx, snapshot_pins, [{"snapshot_id": x, "holder": holder} for x in snapshot_ids])


def remove_pins(tx: Transaction, holder: str) -> None:
    tx.run(snapshot_pins.delete().filter_by(holder=holder))


def expire_unused(tx: Transaction, before: datetime, limit: int) -> int:
    """Expire up to `limit` snapshots that nothing has needed since `before`; return how many."""
    recent = sa.or_(jobs.c.ended_at.is_(None), jobs.c.ended_at >= before)
    unused = (
        _ROW.state == SnapshotState.STORED,
        _ROW.used_at < before,
        ~sa.exists().where(snapshot_pins.c.snapshot_id == _ROW.id),
        ~sa.exists().where(
            snapshot_jobs.c.snapshot_id == _ROW.id, jobs.c.id == snapshot_jobs.c.job_id, recent
        ),
    )
    batch = sa.select(_ROW.id).where(*unused).limit(limit)
    ids = tx.run(batch.with_for_update(skip_locked=True, of=snapshots)).scalars().all()
    if ids:
        # The conditions are read again, because a job may have been committed just before the lock.
        still_unused = snapshots.update().where(among(_ROW.id, ids), *unused)
        tx.run(still_unused.values(state=SnapshotState.EXPIRED))
    return len(ids)


def expire_uploads(tx: Transaction, before: datetime) -> None:
    """Expire the uploads that began before `before` and have not finished."""
    abandoned = (_ROW.state == SnapshotState.UPLOADING, _ROW.used_at < before)
    tx.run(snapshots.update().where(*abandoned).values(state=SnapshotState.EXPIRED))


def expired_ids(tx: Transaction, limit: int) -> list[str]:
    statement = sa.select(_ROW.id).filter_by(state=SnapshotState.EXPIRED).limit(limit)
    return list(tx.run(statement).scalars())


def delete(tx: Transaction, snapshot_id: str) -> None:
    tx.run(snapshots.delete().filter_by(id=snapshot_id))
