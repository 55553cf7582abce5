"""Jobs and their documents."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import QUARANTINED, JobRecord
from pcm.domain.states import JobState
from pcm.store import bulk, rows
from pcm.store.database import Lock, Transaction
from pcm.store.parameters import among
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import attempts, jobs

_RECORDS = rows.select_records(jobs, JobRecord)
_BY_ID = _RECORDS.where(among(jobs.c.id))
_LOCKED = _BY_ID.order_by(jobs.c.id).with_for_update(key_share=True)
_DOCUMENTS, _SUBMITTED = (
    sa.select(jobs.c.id, document, jobs.c.folder).where(among(jobs.c.id))
    for document in (jobs.c.document, sa.func.coalesce(jobs.c.submitted, jobs.c.document))
)


class UserKey(NamedTuple):
    user: str
    key: str


def add(tx: Transaction, new: Sequence[tuple[JobRecord, JobSpec]]) -> set[str]:
    """Insert jobs in order, and return the ids of those whose key was free."""
    if not new:
        return set()
    if sum(job.key is not None for job, _ in new) > 1:
        # Two batches with the same keys in different orders would each wait for the other.
        tx.lock(Lock.MANY_KEYS)
    values = [vars(job) | {"document": doc.to_json(), "folder": doc.folder} for job, doc in new]
    return bulk.insert_new(tx, jobs, values, unique=("user", "key"), key="id")


def ids_by_key(tx: Transaction, keys: Iterable[UserKey]) -> dict[UserKey, str]:
    by_user: dict[str, list[str]] = {}
    for user, key in keys:
        by_user.setdefault(user, []).append(key)
    return {
        UserKey(user, key): job_id
        for user, own in by_user.items()
        for key, job_id in tx.run(
            sa.select(jobs.c.key, jobs.c.id).where(jobs.c.user == user, among(jobs.c.key, own))
        )
    }


def get(tx: Transaction, ids: Sequence[str]) -> list[JobRecord]:
    return _fetch(tx, _BY_ID, among=ids)


def lock(tx: Transaction, ids: Sequence[str]) -> list[JobRecord]:
    """Every writer locks jobs in this order and before their attempts, so none deadlock."""
    return _fetch(tx, _LOCKED, among=ids)


def save(tx: Transaction, pairs: Iterable[tuple[JobRecord, JobRecord]]) -> None:
    rows.update_changed(tx, jobs, "id", pairs)


def documents(
    tx: Transaction, ids: Sequence[str], *, as_submitted: bool = False
) -> dict[str, JobSpec]:
    """A document that cannot be read is left out, so that it does not spoil its batch."""
    statement = _SUBMITTED if as_submitted else _DOCUMENTS
    found = {}
    for job_id, document, folder in tx.run(statement, among=ids).all() if ids else ():
        with suppress(InvalidInput):
            found[job_id] = JobSpec.from_stored(document).with_defaults(folder=folder)
    return found


def rewrite(tx: Transaction, job_id: str, document: JobSpec) -> None:
    statement = jobs.update().where(jobs.c.id == job_id)
    tx.run(statement.values(submitted=jobs.c.document, document=document.to_json()))


def search(
    tx: Transaction,
    *,
    states: Sequence[JobState],
    user: str | None,
    platform: str | None,
    limit: int | None,
) -> list[JobRecord]:
    """The newest first."""
    statement = _RECORDS.order_by(jobs.c.seq.desc()).limit(limit)
    if states:
        statement = statement.where(jobs.c.state.in_(states))
    if user is not None:
        statement = statement.where(jobs.c.user == user)
    if platform is not None:
        tried = sa.exists().where(attempts.c.job_id == jobs.c.id, attempts.c.platform == platform)
        past = sa.exists().where(imported.c.job_id == jobs.c.id, imported.c.platform == platform)
        statement = statement.where(tried | past)
    return _fetch(tx, statement)


def alarmed(tx: Transaction, limit: int) -> list[str]:
    """The jobs with a time limit to look at."""
    statement = sa.select(jobs.c.id).where(jobs.c.alarm_at <= tx.now).order_by(jobs.c.alarm_at)
    return list(tx.run(statement.limit(limit)).scalars())


def quarantine(tx: Transaction, job_id: str, until: datetime) -> None:
    """Take a job out of the queue without reading it. At the alarm it is judged afresh."""
    statement = jobs.update().where(jobs.c.id == job_id, jobs.c.ended_at.is_(None))
    alarm = jobs.c.alarm_at
    # An earlier alarm stands, unless it has rung for a job that is out of the queue already.
    stands = sa.and_(alarm < until, sa.or_(alarm > tx.now, jobs.c.unplaced > 0))
    next_alarm = sa.case((stands, alarm), else_=sa.literal(until, alarm.type))
    tx.run(statement.values(unplaced=0, alarm_at=next_alarm, reason=QUARANTINED))


def _fetch(tx: Transaction, statement: sa.Executable, **parameters: Any) -> list[JobRecord]:
    return [rows.assembled(row, JobRecord) for row in tx.run(statement, **parameters).all()]
