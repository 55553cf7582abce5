"""Queries for the fetched part of each attempt's log, and for requests to fetch more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from pcm.store import leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import log_chunks, logs


@dataclass(frozen=True, kw_only=True)
class StoredLog:
    attempt: str
    platform: str
    cursor: str | None = None
    size: int = 0
    complete: bool = False
    fetched_at: datetime | None = None
    """When the latest fetch began."""
    problem: str | None = None


_RECORDS = rows.select_records(logs, StoredLog)


def of_attempts(tx: Transaction, names: Sequence[str]) -> dict[str, StoredLog]:
    """Return the log records of these attempts, by remote name. Those with none are left out."""
    found = rows.fetch(tx, _RECORDS.where(among(logs.c.attempt, names)), StoredLog)
    return {log.attempt: log for log in found}


def read(tx: Transaction, attempt: str, offset: int, limit: int) -> bytes:
    """Return up to `limit` stored bytes of an attempt's log, starting at `offset`."""
    chunk = log_chunks.c
    after = (chunk.attempt == attempt, chunk.upto > offset)
    last = sa.select(sa.func.min(chunk.upto)).where(*after, chunk.upto >= offset + limit)
    upto = tx.run(last).scalar() or offset + limit
    statement = sa.select(chunk.upto, chunk.data).where(*after, chunk.upto <= upto)
    found = tx.run(statement.order_by(chunk.upto)).all()
    if not found:
        return b""
    start = offset - (found[0].upto - len(found[0].data))
    return b"".join(row.data for row in found)[start : start + limit]


def request(tx: Transaction, log: StoredLog) -> None:
    """Make a fetch due, unless the log is complete or a fetch is already due or under way."""
    # If there is no row, start from an empty log: the one that the reader saw may have been pruned.
    empty = StoredLog(attempt=log.attempt, platform=log.platform)
    statement = tx.insert(logs).values(vars(empty) | {"due_at": tx.now})
    idle = sa.and_(logs.c.due_at.is_(None), ~logs.c.complete)
    tx.run(
        statement.on_conflict_do_update(
            index_elements=["attempt"], set_={"due_at": tx.now}, where=idle
        )
    )


def claim(
    tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int
) -> list[StoredLog]:
    """Lease and return the platform's logs that are due to be fetched, skipping locked rows."""
    due = leases.claim(
        tx, logs.c.attempt, _RECORDS, platform, lease=lease, until=until, limit=limit
    )
    return [StoredLog(**row) for row in due]


def renew(tx: Transaction, owned: Mapping[str, str], until: datetime) -> None:
    """Extend the leases that are still owned. `owned` maps remote names to leases."""
    leases.renew(tx, logs.c.attempt, owned, until)


def append(
    tx: Transaction, log: StoredLog, data: bytes, lease: str, again_at: datetime | None
) -> None:
    """Store a fetched chunk and release the lease. Do nothing if the lease was lost.

    `log.size` must already include `data`. `again_at` is when the next fetch is due, if one is.
    """
    statement = logs.update().filter_by(attempt=log.attempt, lease=lease)
    if tx.run(statement.values(vars(log) | {"lease": None, "due_at": again_at})).rowcount and data:
        tx.run(log_chunks.insert().values(attempt=log.attempt, upto=log.size, data=data))
