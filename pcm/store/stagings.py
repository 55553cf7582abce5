"""Queries for the records of the files that platforms have been sent."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from pcm.domain.transfers.staging import Staging
from pcm.store import leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.transfers import stagings

_RECORDS = rows.select_records(stagings, Staging)
_BY_ID = _RECORDS.where(among(stagings.c.id))
_SCHEDULE = stagings.update().where(among(stagings.c.job_id))


def get(tx: Transaction, ids: Sequence[str]) -> dict[str, Staging]:
    return {x.id: x for x in rows.fetch(tx, _BY_ID, Staging, among=ids)} if ids else {}


def save(tx: Transaction, staging: Staging) -> None:
    """Insert or replace a record. The caller must have locked the attempt that it is for."""
    adding = tx.insert(stagings).values(vars(staging))
    tx.run(adding.on_conflict_do_update(index_elements=["id"], set_=vars(staging)))


def schedule_discard(tx: Transaction, job_ids: Sequence[str], at: datetime) -> None:
    if job_ids:
        tx.run(_SCHEDULE, among=job_ids, due_at=at, tries=0)


def claim(
    tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int
) -> list[Staging]:
    """Lease and return those whose files are due to be discarded, skipping locked rows."""
    due = leases.claim(tx, stagings.c.id, _RECORDS, platform, lease=lease, until=until, limit=limit)
    return [Staging(**row) for row in due]


def renew(tx: Transaction, owned: Mapping[str, str], until: datetime) -> None:
    """Extend the leases that are still owned. `owned` maps ids to leases."""
    leases.renew(tx, stagings.c.id, owned, until)


def release(
    tx: Transaction, staging_id: str, lease: str, *, tries: int, again_at: datetime | None
) -> None:
    """End a lease, if it is still owned. The record stays, because collecting needs its notes."""
    owned = stagings.update().filter_by(id=staging_id, lease=lease)
    tx.run(owned.values(lease=None, due_at=again_at, tries=tries))
