"""Finds the jobs that match a filter, the newest first."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.filters import JobFilter, time_of
from pcm.domain.jobs.records import JobRecord
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.ownership import owned_by
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import attempts, jobs


class Position(NamedTuple):
    """A job's place in a list."""

    created_at: datetime
    seq: int


def position(tx: Transaction, job_id: str, owners: Owners | None) -> Position | None:
    """Return a job's position, or None if these owners have no such job."""
    statement = sa.select(jobs.c.created_at, jobs.c.seq).where(owned_by(jobs, owners))
    row = tx.run(statement.where(jobs.c.id == job_id)).first()
    return Position(*row) if row else None


def search(
    tx: Transaction, wanted: JobFilter, owners: Owners | None, after: Position | None, limit: int
) -> list[JobRecord]:
    """Return the first `limit` of these owners' jobs that match and that come after `after`."""
    equal = {x: getattr(wanted, x) for x in ("user", "org", "kind", "name", "key")}
    equal["sweep_id"] = wanted.sweep
    where = [jobs.c[name] == value for name, value in equal.items() if value is not None]
    if after:
        where.append(jobs.c.seq < after.seq)
    if wanted.states:
        where.append(jobs.c.state.in_(wanted.states))
    if (platform := wanted.platform) is not None:
        tried = sa.exists().where(attempts.c.job_id == jobs.c.id, attempts.c.platform == platform)
        ran = sa.exists().where(imported.c.job_id == jobs.c.id, imported.c.platform == platform)
        where.append(tried | ran)
    for name, value in wanted.labels:
        stored = jobs.c.document["labels", name].as_string()
        where.append(stored.is_not(None) if value is None else stored == value)
    if wanted.created_before is not None:
        where.append(jobs.c.created_at < time_of(wanted.created_before, tx.now))
    if wanted.created_after is not None:
        where.append(jobs.c.created_at >= time_of(wanted.created_after, tx.now))
    statement = rows.select_records(jobs, JobRecord).where(owned_by(jobs, owners), *where)
    return rows.fetch_many(tx, statement.order_by(jobs.c.seq.desc()).limit(limit), JobRecord)
