"""Reads and writes jobs and their documents.

A value that cannot be read is normally damage, and may fail its job. If a newer release has
upgraded the database since this process started, the value may simply be new. `lock`, `documents`
and `quarantine` then raise `UpgradedSinceStart`, so that the job is left for a newer worker.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.jobs.records import QUARANTINED, AttemptRecord, JobRecord
from pcm.domain.jobs.shown_document import ShownDocument, read_shown
from pcm.store import bulk, ledger, platforms, queue_changes, rows, schema
from pcm.store.attempts import COLUMNS as ATTEMPT_COLUMNS
from pcm.store.columns import TypedJson
from pcm.store.database import Lock, Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import attempts, jobs

_RECORDS = rows.select_records(jobs, JobRecord)
_BY_ID = _RECORDS.where(among(jobs.c.id))
# The schema's revision is read as an extra column, so that checking it costs no statement.
_REVISION = schema.STORED_REVISION.scalar_subquery().label("revision")
_LOCKED = _BY_ID.add_columns(_REVISION).order_by(jobs.c.id).with_for_update(key_share=True)
_DOCUMENTS, _SUBMITTED = (
    sa.select(jobs.c.id, document, jobs.c.folder, jobs.c.origin, _REVISION).where(among(jobs.c.id))
    for document in (jobs.c.document, sa.func.coalesce(jobs.c.submitted, jobs.c.document))
)
_DETAIL_COLUMNS = (
    jobs.c.document,
    jobs.c.submitted,
    jobs.c.folder,
    ledger.corrections_of(jobs.c.id),
    platforms.IN_USE,
    _REVISION,
)
_DETAILS = sa.select(jobs.c.id, *_DETAIL_COLUMNS).where(among(jobs.c.id))
_WITH_DETAILS = _BY_ID.add_columns(*_DETAIL_COLUMNS)
# Most jobs have at most one attempt, so this reads one with the job, and counts them. If the schema
# is not this release's, it reads no attempt, because the attempt's values may be unreadable.
_COUNTED = attempts.alias()
_WITH_AN_ATTEMPT = (
    _RECORDS.add_columns(
        sa.select(sa.func.count()).where(_COUNTED.c.job_id == jobs.c.id).scalar_subquery(),
        *ATTEMPT_COLUMNS,
        *_DETAIL_COLUMNS,
    )
    .outerjoin_from(
        jobs, attempts, (attempts.c.job_id == jobs.c.id) & (schema.REVISIONS[-1] == _REVISION)
    )
    .where(jobs.c.id == sa.bindparam("id"))
    .limit(1)
)
# SQLAlchemy finds a statement in its cache by hashing all of its parts, and this one has hundreds.
# As a lambda it is found by the lambda's code.
_ONE_JOB = sa.lambda_stmt(lambda: _WITH_AN_ATTEMPT, enable_tracking=False)
_BY_SEQ = _RECORDS.add_columns(jobs.c.seq, *_DETAIL_COLUMNS).where(among(jobs.c.seq))
_WITH_DOCUMENTS = _BY_ID.add_columns(jobs.c.document, jobs.c.folder, jobs.c.origin, _REVISION)
# A worker from before schema 0004 ignores `origin`, and would run a user's job on its own host.
# This key makes the stored document unreadable to it, so that it leaves the job to a newer worker.
_USER_MARK = "from_user"


class UserKey(NamedTuple):
    user: str
    key: str


class Details(NamedTuple):
    """What a job's view needs besides its record. A damaged document is None."""

    document: ShownDocument | None
    submitted: ShownDocument | None
    """The document before any release."""
    folder: str | None
    corrections: Decimal | None
    platforms_in_use: str | None
    """The value of `platforms.IN_USE`, which is the same for every job."""
    attempts: list[AttemptRecord] | None = None
    """All of the job's attempts, or None if they have yet to be read."""


def add(tx: Transaction, new: Sequence[tuple[JobRecord, JobSpec]]) -> set[str]:
    """Insert jobs in order, and return the ids of those whose key was free."""
    if not new:
        return set()
    if sum(job.key is not None for job, _ in new) > 1:
        # Two batches with the same keys in different orders would deadlock.
        tx.lock(Lock.MANY_KEYS)
    values = [
        vars(job) | {"document": _to_stored(doc), "folder": doc.folder, "origin": doc.origin}
        for job, doc in new
    ]
    return bulk.insert_new(tx, jobs, values, unique=("user", "key"), key="id")


def ids_by_key(tx: Transaction, keys: Iterable[UserKey]) -> dict[UserKey, str]:
    """Return the id of the job that has each key. A key that no job has is left out."""
    by_user: dict[str, list[str]] = {}
    for user, key in keys:
        by_user.setdefault(user, []).append(key)
    return {
        UserKey(user, key): job_id
        for user, user_keys in by_user.items()
        for key, job_id in tx.run(
            sa.select(jobs.c.key, jobs.c.id)
            .filter_by(user=user)
            .where(among(jobs.c.key, user_keys))
        )
    }


def get(tx: Transaction, ids: Sequence[str]) -> list[JobRecord]:
    return _fetch(tx, _BY_ID, among=ids)


def lock(tx: Transaction, ids: Sequence[str]) -> list[JobRecord]:
    """Lock the jobs in the order of their ids, and return them.

    Every writer locks jobs in this order and before their attempts, which prevents deadlocks.
    """
    found = tx.run(_LOCKED, among=ids).all()
    if found and schema.is_newer(found[0].revision):
        _require_readable(tx, ids, found[0].revision)
    return [rows.record_from_row(row, JobRecord) for row in found]


def save(tx: Transaction, pairs: Iterable[tuple[JobRecord, JobRecord]]) -> None:
    """Write the differences between each old record and its new one."""
    rows.update_changed(tx, jobs, "id", pairs)


def documents(
    tx: Transaction, ids: Sequence[str], *, as_submitted: bool = False
) -> dict[str, JobSpec]:
    """Return each job's document, by job id. With `as_submitted`, a release's changes are ignored.

    A damaged document is left out, so that it does not fail the other jobs in its batch.
    """
    stored = tx.run(_SUBMITTED if as_submitted else _DOCUMENTS, among=ids).all() if ids else []
    if stored and schema.is_newer(stored[0].revision):
        _require_readable(tx, ids, stored[0].revision)
    parsed = ((job_id, _parse(*columns)) for job_id, *columns, _ in stored)
    return {job_id: document for job_id, document in parsed if document}


def details(tx: Transaction, ids: Sequence[str]) -> dict[str, Details]:
    """Return each job's details, by job id."""
    return _details_of(tx, tx.run(_DETAILS, among=ids).all() if ids else [])


def with_details(tx: Transaction, ids: Sequence[str]) -> tuple[list[JobRecord], dict[str, Details]]:
    """Return the results of `get` and `details`, from one statement."""
    if len(ids) == 1:
        return _one_with_details(tx, ids[0])
    stored = tx.run(_WITH_DETAILS, among=ids).all() if ids else []
    return [rows.record_from_row(row, JobRecord) for row in stored], _details_of(tx, stored)


def by_seq(tx: Transaction, seqs: Sequence[int]) -> tuple[list[JobRecord], dict[str, Details]]:
    """Do as `with_details` does, for the jobs that a search found, and keep their order."""
    found = {row.seq: row for row in tx.run(_BY_SEQ, among=seqs).all()} if seqs else {}
    stored = [found[seq] for seq in seqs]
    return [rows.record_from_row(row, JobRecord) for row in stored], _details_of(tx, stored)


def with_documents(tx: Transaction, ids: Sequence[str]) -> list[tuple[JobRecord, JobSpec | None]]:
    """Return the jobs, each with its document, or with None if that is damaged."""
    stored = tx.run(_WITH_DOCUMENTS, among=ids).all()
    if stored and schema.is_newer(stored[0].revision):
        _require_readable(tx, ids, stored[0].revision)
    return [(rows.record_from_row(x, JobRecord), _parse(*x[-4:-1])) for x in stored]


def rewrite(tx: Transaction, job_id: str, document: JobSpec) -> None:
    """Replace a job's document, and keep the previous one as the document that was submitted."""
    statement = jobs.update().where(jobs.c.id == job_id)
    statement = statement.values(origin=document.origin)
    tx.run(statement.values(submitted=jobs.c.document, document=_to_stored(document)))


def with_alarm_due(tx: Transaction, limit: int) -> list[str]:
    """Return the ids of the jobs whose time limit or quarantine is due to be looked at."""
    statement = sa.select(jobs.c.id).where(jobs.c.alarm_at <= tx.now).order_by(jobs.c.alarm_at)
    return list(tx.run(statement.limit(limit)).scalars())


def quarantine(tx: Transaction, job_id: str, until: datetime) -> None:
    """Take a job out of the queue without reading it. It is evaluated again by `until`."""
    if schema.is_newer(revision := tx.run(schema.STORED_REVISION).scalar_one()):
        raise schema.UpgradedSinceStart(revision)
    statement = jobs.update().where(jobs.c.id == job_id, jobs.c.ended_at.is_(None))
    alarm = jobs.c.alarm_at
    # An earlier alarm is kept, so that a time limit is not put off. The exception is an overdue
    # alarm of a job that is already out of the queue, which would come up again on every tick.
    keep_alarm = sa.and_(alarm < until, sa.or_(alarm > tx.now, jobs.c.unplaced > 0))
    next_alarm = sa.case((keep_alarm, alarm), else_=sa.literal(until, alarm.type))
    statement = statement.values(unplaced=0, alarm_at=next_alarm, reason=QUARANTINED)
    queue_changes.note(tx, lanes=tx.run(statement.returning(jobs.c.lane)).scalars())


def _one_with_details(tx: Transaction, job_id: str) -> tuple[list[JobRecord], dict[str, Details]]:
    if not (stored := tx.run(_ONE_JOB, id=job_id).all()):
        return [], {}
    found = _details_of(tx, stored)[job_id]
    count, *columns = stored[0][len(JobRecord.__dataclass_fields__) :]
    read = [rows.record_from_row(columns, AttemptRecord)] if columns[0] else []
    if len(read) == count:
        found = found._replace(attempts=read)
    return [rows.record_from_row(stored[0], JobRecord)], {job_id: found}


def _details_of(tx: Transaction, stored: Sequence[Any]) -> dict[str, Details]:
    """Return by job id the details in rows that start with it, and end with `_DETAIL_COLUMNS`."""
    if stored and schema.is_newer(revision := stored[0][-1]):
        _require_readable(tx, [row[0] for row in stored], revision)
    found = {}
    for row in stored:
        document, before_release, folder, corrections, in_use, _ = row[-len(_DETAIL_COLUMNS) :]
        current = read_shown(_unmarked(document))
        submitted = current if before_release is None else read_shown(_unmarked(before_release))
        found[row[0]] = Details(current, submitted, folder, corrections, in_use)
    return found


def _to_stored(document: JobSpec) -> dict[str, Any]:
    return document.to_json() | ({_USER_MARK: True} if document.origin is Origin.USER else {})


def _from_stored(stored: dict[str, Any]) -> JobSpec:
    return JobSpec.from_stored(_unmarked(stored))


def _unmarked(stored: dict[str, Any]) -> dict[str, Any]:
    if isinstance(stored, dict) and _USER_MARK in stored:
        return {name: value for name, value in stored.items() if name != _USER_MARK}
    return stored


def _parse(document: dict[str, Any], folder: str | None, origin: str) -> JobSpec | None:
    try:
        parsed = _from_stored(document).with_origin(Origin(origin))
    except (InvalidInput, ValueError):
        return None
    return parsed.with_defaults(folder=folder) if folder else parsed


def _require_readable(tx: Transaction, ids: Sequence[str], revision: str) -> None:
    """Raise `UpgradedSinceStart` unless every value of these jobs and their attempts is read."""
    try:
        for table, job_id in ((jobs, jobs.c.id), (attempts, attempts.c.job_id)):
            tx.run(sa.select(*map(_without_fallback, table.c)).where(among(job_id, ids))).all()
        both = sa.select(jobs.c.document, jobs.c.submitted).where(among(jobs.c.id, ids))
        # An imported job's document is empty.
        for document in filter(None, chain.from_iterable(tx.run(both).all())):
            _from_stored(document)
    except (ValueError, InvalidInput) as error:
        raise schema.UpgradedSinceStart(revision) from error


def _without_fallback(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Return the column in a form that raises on an unreadable value, and substitutes nothing."""
    if isinstance(column.type, TypedJson):
        return sa.type_coerce(column, TypedJson(column.type.value_type))
    return column


def _fetch(tx: Transaction, statement: sa.Executable, **parameters: Any) -> list[JobRecord]:
    return [rows.record_from_row(row, JobRecord) for row in tx.run(statement, **parameters).all()]
