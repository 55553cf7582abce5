"""Queries for imported jobs, and for the leases that a backfill takes on them.

Where `job_ids` may be None, that means every imported job.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.catalogue.imported_jobs import ImportRecord, Unmatched
from pcm.store import bulk, leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import jobs

_RECORDS = rows.select_records(imported, ImportRecord)
_IDS = sa.select(imported.c.job_id)
_WAITING = imported.c.due_at.is_not(None)


class Progress(NamedTuple):
    """How many imported jobs a platform has, how many have a spec, and how many wait for one."""

    platform: str
    total: int
    matched: int
    waiting: int


def add(tx: Transaction, new: Sequence[ImportRecord]) -> None:
    """Store jobs, which must be given newest first. The caller must own `Lock.IMPORT`.

    They get negative values of `seq`, so they sort as having arrived before all existing jobs.
    """
    lowest_seq = min(tx.run(sa.select(sa.func.min(jobs.c.seq))).scalar() or 0, 0)
    records: list[dict[str, object]] = [
        vars(each.past.record(each.job_id)) | {"seq": lowest_seq - number, "document": {}}
        for number, each in enumerate(new, 1)
    ]
    bulk.insert(tx, jobs, records)
    keyed = [vars(x) | {"platform": x.past.platform, "earlier_id": x.past.id} for x in new]
    bulk.insert(tx, imported, keyed)


def of_jobs(
    tx: Transaction, job_ids: Sequence[str], *, lock: bool = False
) -> dict[str, ImportRecord]:
    """Return the records of those jobs that were imported. `lock` locks them in id order."""
    if not job_ids:
        return {}
    statement = _RECORDS.where(among(imported.c.job_id, job_ids)).order_by(imported.c.job_id)
    found = rows.fetch(tx, statement.with_for_update() if lock else statement, ImportRecord)
    return {each.job_id: each for each in found}


def by_earlier_id(tx: Transaction, platform: str, ids: Sequence[str]) -> dict[str, ImportRecord]:
    """Return a platform's imported jobs by the ids that the earlier system gave them."""
    wanted = (imported.c.platform == platform, among(imported.c.earlier_id, ids))
    return {each.past.id: each for each in rows.fetch(tx, _RECORDS.where(*wanted), ImportRecord)}


def save(tx: Transaction, pairs: Iterable[tuple[ImportRecord, ImportRecord]]) -> None:
    """Write the changed fields of (old, new) pairs of records."""
    rows.update_changed(tx, imported, "job_id", pairs)


def request(tx: Transaction, job_ids: Sequence[str] | None) -> None:
    """Make a backfill due for the jobs that have no spec and are not already waiting for one."""
    statement = imported.update().where(_job_filter(job_ids), imported.c.spec.is_(None), ~_WAITING)
    tx.run(statement.values(due_at=tx.now, problem=None))


def waiting(
    tx: Transaction, platform: str, job_ids: Sequence[str] | None, *, after: str, limit: int
) -> list[ImportRecord]:
    """Lock and return the next `limit` jobs that wait for a backfill, with ids above `after`."""
    wanted = (imported.c.platform == platform, _WAITING, imported.c.job_id > after)
    statement = _RECORDS.where(*wanted, _job_filter(job_ids)).order_by(imported.c.job_id)
    return rows.fetch(tx, statement.limit(limit).with_for_update(), ImportRecord)


def claim(tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int) -> list[str]:
    """Lease the platform's due jobs, skipping locked rows, and return their ids."""
    key = imported.c.job_id
    due = leases.claim(tx, key, _IDS, platform, lease=lease, until=until, limit=limit)
    return [row["job_id"] for row in due]


def renew(tx: Transaction, claimed: Iterable[ImportRecord], until: datetime) -> None:
    """Extend those of the jobs' leases that are still owned."""
    leases.renew(tx, imported.c.job_id, {each.job_id: each.lease for each in claimed}, until)


def progress(tx: Transaction, job_ids: Sequence[str] | None) -> list[Progress]:
    """Return the backfill's progress on each platform, sorted by platform."""
    columns, count = imported.c, sa.func.count
    statement = sa.select(columns.platform, count(), count(columns.spec), count(columns.due_at))
    statement = (
        statement.where(_job_filter(job_ids)).group_by(columns.platform).order_by(columns.platform)
    )
    return [Progress(*row) for row in tx.run(statement)]


def unmatched(tx: Transaction, job_ids: Sequence[str] | None) -> list[Unmatched]:
    """Return the jobs for which the last backfill found no spec, each with the reason."""
    columns = imported.c
    statement = sa.select(columns.job_id, columns.platform, columns.earlier_id, columns.problem)
    statement = statement.where(_job_filter(job_ids), columns.problem.is_not(None))
    return [
        Unmatched(*row) for row in tx.run(statement.order_by(columns.platform, columns.earlier_id))
    ]


def _job_filter(job_ids: Sequence[str] | None) -> sa.ColumnElement[bool]:
    return sa.true() if job_ids is None else among(imported.c.job_id, job_ids)
