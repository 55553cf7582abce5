"""Queries for a reader who browses a log: how far its copy has got, and requests to fetch more."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.jobs.log_copies import LogCopy
from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.tables.jobs import attempts, jobs, logs


class ReplicaLogs(NamedTuple):
    job_ended: bool
    replicas: int
    copies: list[LogCopy]
    """One for each attempt that has a remote job, the first attempt first."""


_CREATED = sa.and_(
    attempts.c.job_id == jobs.c.id,
    attempts.c.remote_id != "",
    attempts.c.replica == sa.bindparam("replica", type_=sa.BigInteger),
)
_OF_REPLICA = (
    sa.select(
        jobs.c.ended_at.is_not(None),
        jobs.c.replicas,
        attempts.c.remote_name,
        attempts.c.platform,
        attempts.c.ended_at.is_not(None),
        sa.func.coalesce(logs.c.size, 0),
        sa.func.coalesce(logs.c.complete, sa.false()),
        logs.c.due_at.is_not(None),
        logs.c.fetched_at,
        logs.c.problem,
        logs.c.caught_up_at,
        logs.c.copy_until,
        sa.func.coalesce(logs.c.tail_wanted, sa.false()),
        logs.c.tail_at,
        # A worker of an earlier release completes a copy without deleting its tail.
        logs.c.tail.is_not(None) & ~logs.c.complete,
        sa.func.coalesce(logs.c.tail_is_final, sa.false()),
        logs.c.remote_size,
        attempts.c.seen_at,
    )
    .select_from(jobs.outerjoin(attempts, _CREATED).outerjoin(logs))
    .where(jobs.c.id == sa.bindparam("job_id"))
    .order_by(attempts.c.number)
)


def of_replica(tx: Transaction, job_id: str, replica: int) -> ReplicaLogs | None:
    """Return the state of a replica's logs, or None if there is no such job."""
    found = tx.run(_OF_REPLICA, job_id=job_id, replica=replica).all()
    copies = [LogCopy(*row[2:]) for row in found if row.remote_name]
    return ReplicaLogs(found[0][0], found[0][1], copies) if found else None


def tail(tx: Transaction, attempt: str) -> bytes:
    return tx.run(sa.select(logs.c.tail).filter_by(attempt=attempt)).scalar() or b""


def request(
    tx: Transaction, seen: LogCopy, *, fetch: bool, tail: bool, copy_until: datetime | None
) -> None:
    """Make a fetch due, have it begin with the log's end, or have the copying go on until a time.

    A fetch that has ended since `seen` was read answers the request, so readers share it.
    """
    if seen.fetched_at is None:
        row = {"attempt": seen.attempt, "platform": seen.platform, "size": 0, "complete": False}
        bulk.insert_new(tx, logs, [row], ["attempt"], "attempt")
    update = logs.update().where(logs.c.attempt == seen.attempt, ~logs.c.complete)
    if copy_until:
        tx.run(update.values(copy_until=copy_until))
    update = update.where(logs.c.tail_at.is_not_distinct_from(seen.tail_at))
    if tail:
        tx.run(update.values(tail_wanted=True))
    if fetch:
        is_as_seen = logs.c.fetched_at.is_not_distinct_from(seen.fetched_at)
        tx.run(update.where(logs.c.due_at.is_(None), is_as_seen).values(due_at=tx.now))
