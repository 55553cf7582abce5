"""Jobs from an earlier system, and the claims that a backfill makes on them."""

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
_WAITING = imported.c.due_at.is_not(None)


class Progress(NamedTuple):
    platform: str
    total: int
    matched: int
    waiting: int


def add(tx: Transaction, new: Sequence[ImportRecord]) -> None:
    """Store jobs given the newest first. They count as having arrived before all others."""
    first = min(tx.run(sa.select(sa.func.min(jobs.c.seq))).scalar() or 0, 0)
    records: list[dict[str, object]] = [
        vars(each.past.record(each.job_id)) | {"seq": first - number, "document": {}}
        for number, each in enumerate(new, 1)
    ]
    bulk.insert(tx, jobs, records)
    keyed = [vars(x) | {"platform": x.past.platform, "earlier_id": x.past.id} for x in new]
    bulk.insert(tx, imported, keyed)


def of_jobs(
    tx: Transaction, job_ids: Sequence[str], *, lock: bool = False
) -> dict[str, ImportRecord]:
    if not job_ids:
        return {}
    statement = _RECORDS.where(among(imported.c.job_id, job_ids)).order_by(imported.c.job_id)
    found = rows.fetch(tx, statement.with_for_update() if lock else statement, ImportRecord)
    return {each.job_id: each for each in found}


def by_earlier_id(tx: Transaction, platform: str, ids: Sequence[str]) -> dict[str, ImportRecord]:
    wanted = (imported.c.platform == platform, among(imported.c.earlier_id, ids))
    return {each.past.id: each for each in rows.fetch(tx, _RECORDS.where(*wanted), ImportRecord)}


def save(tx: Transaction, pairs: Iterable[tuple[ImportRecord, ImportRecord]]) -> None:
    rows.update_changed(tx, imported, "job_id", pairs)


def request(tx: Transaction, job_ids: Sequence[str] | None) -> None:
    """Make a backfill due for those that have no snapshot and are not waiting already."""
    statement = imported.update().where(_among(tx, job_ids), imported.c.spec.is_(None), ~_WAITING)
    tx.run(statement.values(due_at=tx.now, problem=None))


def waiting(
    tx: Transaction, platform: str, job_ids: Sequence[str] | None, *, after: str, limit: int
) -> list[ImportRecord]:
    """The next page of them by id, locked."""
    wanted = (imported.c.platform == platform, _WAITING, imported.c.job_id > after)
    statement = _RECORDS.where(*wanted, _among(tx, job_ids)).order_by(imported.c.job_id)
    return rows.fetch(tx, statement.limit(limit).with_for_update(), ImportRecord)


def claim(tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int) -> list[str]:
    key = imported.c.job_id
    due = leases.claim(tx, key, sa.select(key), platform, lease=lease, until=until, limit=limit)
    return [row["job_id"] for row in due]


def renew(tx: Transaction, claimed: Iterable[ImportRecord], until: datetime) -> None:
    leases.renew(tx, imported.c.job_id, {each.job_id: each.lease for each in claimed}, until)


def progress(tx: Transaction, job_ids: Sequence[str] | None) -> list[Progress]:
    c, count = imported.c, sa.func.count
    statement = sa.select(c.platform, count(), count(c.spec), count(c.due_at))
    statement = statement.where(_among(tx, job_ids)).group_by(c.platform).order_by(c.platform)
    return [Progress(*row) for row in tx.run(statement)]


def unmatched(tx: Transaction, job_ids: Sequence[str] | None) -> list[Unmatched]:
    c = imported.c
    statement = sa.select(c.job_id, c.platform, c.earlier_id, c.problem)
    statement = statement.where(_among(tx, job_ids), c.problem.is_not(None))
    return [Unmatched(*row) for row in tx.run(statement.order_by(c.platform, c.earlier_id))]


def _among(tx: Transaction, job_ids: Sequence[str] | None) -> sa.ColumnElement[bool]:
    """None is every job."""
    return sa.true() if job_ids is None else among(imported.c.job_id, job_ids)
