"""Queries for the collections of attempts' outputs and checkpoints."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.transfers.outputs import Collection, Folder, OutputState, collection_id
from pcm.store import bulk, leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import attempts, jobs
from pcm.store.tables.transfers import collections, sources

_RECORDS = rows.select_records(collections, Collection)
_BY_ID = _RECORDS.where(among(collections.c.id)).order_by(collections.c.id)
_OF_JOBS = _RECORDS.where(among(collections.c.job_id))
# A job waits for each checkpoint that is collected.
_CHECKPOINTS_FIRST = _RECORDS.order_by(collections.c.folder != Folder.CHECKPOINT)
_IS_LIVE = jobs.c.ended_at.is_(None)
_NEEDED_BY_A_LIVE_JOB = sa.or_(
    sa.exists().where(jobs.c.id == collections.c.job_id, _IS_LIVE),
    sa.exists().where(
        sources.c.source_id == collections.c.job_id, jobs.c.id == sources.c.job_id, _IS_LIVE
    ),
)


def get(tx: Transaction, ids: Sequence[str], *, lock: bool = False) -> dict[str, Collection]:
    statement = _BY_ID.with_for_update() if lock else _BY_ID
    return {x.id: x for x in rows.fetch(tx, statement, Collection, among=ids)} if ids else {}


def of_jobs(tx: Transaction, job_ids: Sequence[str]) -> list[Collection]:
    return rows.fetch(tx, _OF_JOBS, Collection, among=job_ids) if job_ids else []


def add(tx: Transaction, ended: Sequence[AttemptRecord], folder: Folder) -> None:
    """Make the collection of this folder due for each attempt that has none yet."""
    new = [
        Collection(
            id=collection_id(attempt.remote_name, folder),
            attempt=attempt.remote_name,
            folder=folder,
            job_id=attempt.job_id,
            platform=attempt.platform,
            asked_at=tx.now,
            due_at=tx.now,
        )
        for attempt in ended
    ]
    if new:
        bulk.insert_new(tx, collections, list(map(vars, new)), ["id"], "id")


def mark_attempt(tx: Transaction, name: str) -> None:
    """Record on an ended attempt that its outputs have a collection, so that readers find it."""
    tx.run(attempts.update().filter_by(remote_name=name).values(collect=True))


def try_again(tx: Transaction, failed_id: str) -> None:
    """Begin another round of tries, if the collection is still given up."""
    failed = collections.update().filter_by(id=failed_id, state=OutputState.FAILED)
    fresh = {"message": None, "tries": 0, "asked_at": tx.now, "due_at": tx.now}
    tx.run(failed.values(state=OutputState.COLLECTING, **fresh))


def claim(
    tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int
) -> list[Collection]:
    """Lease the platform's due collections, and return them as they were before."""
    due = leases.claim(
        tx, collections.c.id, _CHECKPOINTS_FIRST, platform, lease=lease, until=until, limit=limit
    )
    return [Collection(**row) for row in due]


def renew(tx: Transaction, owned: Mapping[str, str], until: datetime) -> None:
    """Extend the leases that are still owned. `owned` maps ids to leases."""
    leases.renew(tx, collections.c.id, owned, until)


def save(tx: Transaction, collection: Collection) -> None:
    """Replace a collection that the caller has locked."""
    tx.run(collections.update().filter_by(id=collection.id).values(vars(collection)))


def expire(tx: Transaction, before: datetime, limit: int) -> list[Collection]:
    """Mark as expired, and return, collections that were ready before this time.

    One that a live job needs is kept. A collection is returned again until `forget_files` is called
    for it, so that a crash between the two leaves no files behind.
    """
    candidates = sa.select(collections.c.id).where(
        collections.c.ready_at < before, ~_NEEDED_BY_A_LIVE_JOB
    )
    locked = tx.run(candidates.limit(limit).with_for_update(skip_locked=True)).scalars().all()
    # A job that needs one may have been accepted before the lock was taken, so look again.
    unneeded = collections.update().where(among(collections.c.id, locked), ~_NEEDED_BY_A_LIVE_JOB)
    message = "the files were deleted at the end of their retention"
    expiring = unneeded.values(state=OutputState.EXPIRED, message=message, manifest=None)
    return list(get(tx, tx.run(expiring.returning(collections.c.id)).scalars().all()).values())


def forget_files(tx: Transaction, expired_id: str) -> None:
    tx.run(collections.update().filter_by(id=expired_id).values(ready_at=None))
