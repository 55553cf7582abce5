"""Queries for the fetched part of each attempt's log, and for requests to fetch more."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.store import bulk, leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import attempts, jobs, log_chunks, logs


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
    held_back: str | None = None
    caught_up_at: datetime | None = None
    tail_wanted: bool | None = None


class StoredTail(NamedTuple):
    """The end of a log whose copy is behind."""

    tail: bytes
    tail_is_final: bool
    remote_size: int | None


class AttemptLog(NamedTuple):
    """What a reader needs to know about the log of an attempt that has a remote job."""

    attempt: str
    platform: str
    attempt_ended: bool
    size: int
    complete: bool
    fetched_at: datetime | None
    problem: str | None
    requested: bool
    """Whether a fetch is due or under way."""
    tail_at: datetime | None
    """A fetch of the log's end may take the place of a requested one, and changes only this."""


class JobLogs(NamedTuple):
    ended: bool
    replicas: int
    by_replica: dict[int, list[AttemptLog]]
    """The logs of each replica's attempts, the first attempt first."""


class Span(NamedTuple):
    """The bytes of an attempt's log from `start` up to, but not including, `stop`."""

    attempt: str
    start: int
    stop: int


_NO_TAIL = dict.fromkeys(StoredTail._fields)
_RECORDS = rows.select_records(logs, StoredLog)
_CREATED = sa.and_(
    attempts.c.job_id == jobs.c.id,
    attempts.c.remote_id != "",
    among(attempts.c.replica, name="replicas"),
)
_OF_JOBS = (
    sa.select(
        jobs.c.id,
        jobs.c.ended_at.is_not(None),
        jobs.c.replicas,
        attempts.c.replica,
        attempts.c.remote_name,
        attempts.c.platform,
        attempts.c.ended_at.is_not(None),
        sa.func.coalesce(logs.c.size, 0),
        sa.func.coalesce(logs.c.complete, sa.false()),
        logs.c.fetched_at,
        logs.c.problem,
        logs.c.due_at.is_not(None),
        logs.c.tail_at,
    )
    .select_from(jobs.outerjoin(attempts, _CREATED).outerjoin(logs))
    .where(among(jobs.c.id))
    .order_by(attempts.c.number)
)
_IDLE = sa.and_(logs.c.due_at.is_(None), ~logs.c.complete)
_UNLOCKED = sa.select(logs.c.attempt).where(among(logs.c.attempt), _IDLE).correlate(None)
_MAKE_DUE = logs.update().where(logs.c.attempt.in_(_UNLOCKED.with_for_update(skip_locked=True)))

# A chunk may be much longer than a span, so the database cuts off what lies outside the span.
_PART_OF_CHUNK = """substr(
    data,
    CAST({greatest}(start - upto + length(data), 0) + 1 AS integer),
    CAST(stop - {greatest}(start, upto - length(data)) AS integer)
)"""
_CHUNK_OVERLAPS_SPAN = """attempt = name AND upto > start AND upto <= (
    SELECT min(last.upto) FROM log_chunks AS last WHERE last.attempt = name AND last.upto >= stop
)"""
# Both forms make the database look up the chunks of each span, whatever it knows of the table.
_READ_ON_POSTGRES = sa.text(f"""
    SELECT number, upto, part
    FROM json_to_recordset(CAST(:spans AS json))
        AS spans(number integer, name text, start bigint, stop bigint),
    LATERAL (
        SELECT upto, {_PART_OF_CHUNK.format(greatest="greatest")} AS part
        FROM log_chunks WHERE {_CHUNK_OVERLAPS_SPAN} ORDER BY upto
    ) AS parts
""")
_READ_ON_SQLITE = sa.text(f"""
    SELECT number, upto, {_PART_OF_CHUNK.format(greatest="max")}
    FROM (
        SELECT key AS number, json_extract(value, '$.name') AS name,
            json_extract(value, '$.start') AS start, json_extract(value, '$.stop') AS stop
        FROM json_each(:spans)
    ) CROSS JOIN log_chunks WHERE {_CHUNK_OVERLAPS_SPAN}
""")


def of_jobs(
    tx: Transaction, job_ids: Collection[str], replicas: Collection[int]
) -> dict[str, JobLogs]:
    """Return the state of these replicas' logs, for each of these jobs that exists."""
    found: dict[str, JobLogs] = {}
    # No job has a replica whose number is too large for the column.
    possible = [each for each in replicas if each < 2**31]
    for row in tx.run(_OF_JOBS, among=job_ids, replicas=possible).all():
        job_id, ended, count, replica, *log = row
        job = found.setdefault(job_id, JobLogs(ended, count, {}))
        if replica is not None:
            job.by_replica.setdefault(replica, []).append(AttemptLog(*log))
    return found


def read(tx: Transaction, spans: Sequence[Span]) -> dict[Span, bytes]:
    """Return the bytes of each span, with one statement. No span may end past its log's size."""
    if not spans:
        return {}
    given = [
        {"number": number, "name": name, "start": start, "stop": stop}
        for number, (name, start, stop) in enumerate(spans)
    ]
    statement = _READ_ON_POSTGRES if tx.postgres else _READ_ON_SQLITE
    parts: list[list[bytes]] = [[] for _ in spans]
    for number, _, part in sorted(map(tuple, tx.run(statement, spans=json.dumps(given)).all())):
        parts[number].append(part)
    return {span: b"".join(its_parts) for span, its_parts in zip(spans, parts, strict=True)}


def request(tx: Transaction, wanted: Collection[AttemptLog]) -> None:
    """Make a fetch of each log due, unless it is complete or a fetch is due or under way.

    A row that is locked is skipped, because its owner is requesting, fetching or pruning that log.
    """
    # Rows are inserted in the order of their keys, so that two readers cannot deadlock.
    never_fetched = [
        {"attempt": x.attempt, "platform": x.platform, "size": 0, "complete": False}
        for x in sorted(wanted, key=lambda log: log.attempt)
        if x.fetched_at is None
    ]
    if never_fetched:
        bulk.insert_new(tx, logs, never_fetched, ["attempt"], "attempt")
    tx.run(_MAKE_DUE, among=[log.attempt for log in wanted], due_at=tx.now)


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

    `log.size` must already include `data`. `again_at` is when the next fetch is due, if one is. It
    is due at once if the copy is still behind, and a reader wants the rest or the end.
    """
    changes = vars(log) | {"lease": None, "due_at": again_at, "tail_wanted": None}
    if log.complete or log.caught_up_at == log.fetched_at:
        changes |= _NO_TAIL
    elif not log.problem:
        # A reader may have asked for the end during the fetch.
        del changes["tail_wanted"]
        changes["due_at"] = _now_if(tx, logs.c.tail_wanted | (logs.c.copy_until > tx.now))
    statement = logs.update().filter_by(attempt=log.attempt, lease=lease)
    if tx.run(statement.values(changes)).rowcount and data:
        tx.run(log_chunks.insert().values(attempt=log.attempt, upto=log.size, data=data))


def store_tail(
    tx: Transaction, attempt: str, tail: StoredTail | None, lease: str, asked_at: datetime
) -> None:
    """Store the end of a log, or that there is none. With an end, also release the lease."""
    changes: dict[str, object] = {"tail_at": asked_at, "tail_wanted": None, **_NO_TAIL}
    if tail:
        again_at = _now_if(tx, logs.c.copy_until > tx.now)
        changes |= tail._asdict() | {"lease": None, "due_at": again_at}
    tx.run(logs.update().filter_by(attempt=attempt, lease=lease).values(changes))


def _now_if(tx: Transaction, condition: sa.ColumnElement[bool]) -> sa.ColumnElement[datetime]:
    return sa.case((condition, sa.literal(tx.now, logs.c.due_at.type)))
