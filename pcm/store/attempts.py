"""Attempts, and the claims that workers make on them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.fast_records import copy_with
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.reasons import Reason
from pcm.domain.states import AttemptState
from pcm.store import bulk, recovery, rows
from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among
from pcm.store.tables.jobs import attempts
from pcm.store.tables.platforms import platforms

LIVE = attempts.c.ended_at.is_(None)
CREATED = attempts.c.remote_id.is_not(None)
UNSENT = sa.and_(attempts.c.due_at.is_not(None), ~CREATED, attempts.c.doubt_until.is_(None))
# After a restore only stops go ahead, since any other step would act on stale rows.
_MAY_PROCEED = sa.or_(
    ~recovery.UNDERWAY, sa.and_(CREATED, attempts.c.stopping, attempts.c.moving.is_(None))
)

_POLLED_AT = sa.select(platforms.c.polled_at).where(platforms.c.name == attempts.c.platform)
_RECORDS = rows.select_records(attempts, AttemptRecord).add_columns(
    _POLLED_AT.scalar_subquery().label("polled_at")
)

_OF_JOBS = _RECORDS.where(among(attempts.c.job_id)).order_by(
    attempts.c.job_id, attempts.c.number, attempts.c.replica
)
_OF_JOBS_LOCKED = _OF_JOBS.with_for_update(key_share=True, of=attempts)
_DUE = {
    created: _RECORDS.where(attempts.c.platform == sa.bindparam("name"), attempts.c.due_at <= NOW)
    .where(CREATED if created else ~CREATED, _MAY_PROCEED)
    .order_by(attempts.c.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
    .with_for_update(key_share=True, skip_locked=True, of=attempts)
    for created in (False, True)
}
_FIRST_SEND = attempts.c.sent_at.is_(None)
_SENDING = (
    attempts.update()
    .where(among(attempts.c.remote_name))
    .values(
        resend=False,
        sent_at=sa.case((_FIRST_SEND, NOW), else_=attempts.c.sent_at),
        scope=sa.case((_FIRST_SEND, sa.bindparam("where", type_=sa.JSON)), else_=attempts.c.scope),
    )
)


class Watched(NamedTuple):
    """The little that a polling pass needs to tell whether an attempt has changed."""

    remote: RemoteJob
    job_id: str
    state: AttemptState
    remote_state: str | None
    reason: Reason | None
    endpoint: str | None
    listed: bool
    flagged: bool


def of_jobs(
    tx: Transaction, job_ids: Sequence[str], *, lock: bool = False
) -> dict[str, list[AttemptRecord]]:
    """Each job's attempts, in the order in which each replica made them."""
    found: dict[str, list[AttemptRecord]] = {job_id: [] for job_id in job_ids}
    for attempt in _fetch(tx, _OF_JOBS_LOCKED if lock else _OF_JOBS, among=job_ids):
        found[attempt.job_id].append(attempt)
    return found


def named(tx: Transaction, names: Sequence[str]) -> dict[str, AttemptRecord]:
    found = _fetch(tx, _RECORDS.where(among(attempts.c.remote_name, names)))
    return {attempt.remote_name: attempt for attempt in found}


def save(
    tx: Transaction,
    old: Mapping[str, AttemptRecord],
    new: Mapping[str, AttemptRecord],
    jobs: Mapping[str, JobRecord],
) -> None:
    if dropped := [name for name in old if name not in new]:
        tx.run(attempts.delete().where(among(attempts.c.remote_name, dropped)))
    kept = [(old[name], attempt) for name, attempt in new.items() if name in old]
    rows.update_changed(tx, attempts, "remote_name", kept)
    added = [attempt for name, attempt in new.items() if name not in old]
    bulk.insert(tx, attempts, [_row(attempt, jobs[attempt.job_id]) for attempt in added])


def claim(
    tx: Transaction, platform: str, *, created: bool, lease: str, until: datetime, limit: int
) -> list[AttemptRecord]:
    """Lease due attempts, with or without a remote id, and return them as they were before."""
    claimed = lock_due(tx, platform, created=created, limit=limit)
    lease_out(tx, [attempt.remote_name for attempt in claimed], lease, until)
    return claimed


def lock_due(tx: Transaction, platform: str, *, created: bool, limit: int) -> list[AttemptRecord]:
    """Due attempts, with or without a remote id, that no other worker is claiming."""
    return _fetch(tx, _DUE[created], name=platform, now=tx.now, limit=limit)


def lease_out(tx: Transaction, names: Sequence[str], lease: str, until: datetime) -> None:
    _set(tx, names, lease=lease, due_at=until)


def lease_for_sending(
    tx: Transaction,
    names: Sequence[str],
    lease: str,
    until: datetime,
    deadline: datetime,
    scope: Mapping[str, str],
) -> None:
    """Also record that creates are about to leave. From here on, only an answer ends the doubt."""
    if names:
        given = {"among": names, "now": tx.now, "where": dict(scope)}
        tx.run(_SENDING, None, lease=lease, due_at=until, doubt_until=deadline, **given)


def confirm_sending(tx: Transaction, name: str, lease: str, deadline: datetime) -> bool:
    """Whether a create that was held up may still leave, now with this deadline."""
    statement = attempts.update().where(
        attempts.c.remote_name == name,
        attempts.c.lease == lease,
        attempts.c.due_at > tx.now,
        ~attempts.c.stopping,
    )
    return bool(tx.run(statement.values(doubt_until=deadline)).rowcount)


def renew(tx: Transaction, leases: Mapping[str, str], until: datetime) -> None:
    """Extend the leases, given by attempt, that are still held."""
    held = among(attempts.c.lease, list(set(leases.values())))
    _set(tx, _unlocked(tx, list(leases), held), due_at=until)


def watched(tx: Transaction, platform: str) -> list[Watched]:
    """The live attempts that the platform is known to have."""
    c = attempts.c
    flagged = sa.or_(c.misses > 0, sa.and_(c.trouble.is_not(None), ~c.stopping))
    # An id that came after its absence had been believed has no time of sending.
    sent_at = sa.func.coalesce(c.sent_at, c.created_at)
    statement = sa.select(
        *(c.remote_id, c.remote_name, c.kind, sent_at, c.nodes, c.scope),
        *(c.job_id, c.state, c.remote_state, c.reason, c.endpoint, c.listed, flagged),
    ).where(c.platform == platform, LIVE, CREATED)
    return [
        Watched(
            RemoteJob(id=id_, name=name, kind=kind, sent_at=at, nodes=nodes, scope=scope), *rest
        )
        for id_, name, kind, at, nodes, scope, *rest in tx.run(statement).all()
    ]


def mark_listed(tx: Transaction, names: Sequence[str]) -> None:
    _set(tx, _unlocked(tx, names, LIVE), listed=True)


def mark_missing(tx: Transaction, names: Sequence[str], listed_at: datetime | None) -> None:
    """Have attempts that a polling pass did not see asked for by id."""
    c = attempts.c
    seen_at: sa.ColumnElement[Any] = c.seen_at
    if listed_at is not None:
        older = sa.and_(c.listed, sa.or_(c.seen_at.is_(None), c.seen_at < listed_at))
        seen_at = sa.case((older, _value("seen_at", listed_at)), else_=c.seen_at)
    due_at = sa.func.coalesce(c.due_at, _value("due_at", tx.now))
    _set(tx, _unlocked(tx, names, LIVE), listed=False, seen_at=seen_at, due_at=due_at)


def count_unsent(tx: Transaction, platform: str) -> int:
    statement = sa.select(sa.func.count()).where(attempts.c.platform == platform, UNSENT)
    return int(tx.run(statement).scalar_one())


def unsent_jobs(tx: Transaction, platform: str, kind: Kind | None = None) -> list[str]:
    """The jobs with an attempt there that has not been sent."""
    statement = sa.select(attempts.c.job_id).where(attempts.c.platform == platform, UNSENT)
    if kind is not None:
        statement = statement.where(attempts.c.kind == kind)
    return list(tx.run(statement).scalars())


def to_move(tx: Transaction, draining: Sequence[str], limit: int) -> list[str]:
    """The jobs with an attempt that has waited too long, or that waits on a draining platform."""
    c = attempts.c
    statement = sa.select(c.job_id).where(c.move_at <= tx.now).limit(limit)
    found = list(tx.run(statement).scalars())
    if draining:
        waits = (LIVE, c.state == AttemptState.PENDING, c.started_at.is_(None), ~c.stopping)
        statement = sa.select(c.job_id).where(c.platform.in_(draining), *waits).limit(limit)
        found += tx.run(statement).scalars()
    return found


def _row(attempt: AttemptRecord, job: JobRecord) -> dict[str, Any]:
    return vars(attempt) | {
        "user": job.user,
        "org": job.org,
        "sweep_id": job.sweep_id,
        "max_runtime": job.max_runtime,
        "accelerator": attempt.spec.accelerator,
        "cards": attempt.spec.cards * attempt.nodes,
        "unit_price": attempt.spec.unit_price,
    }


def _fetch(tx: Transaction, statement: sa.Executable, **parameters: Any) -> list[AttemptRecord]:
    found = []
    for row in tx.run(statement, **parameters).all():
        attempt, polled_at = rows.assembled(row, AttemptRecord), row[-1]
        if attempt.listed and polled_at:
            attempt = copy_with(attempt, seen_at=max(polled_at, attempt.seen_at or polled_at))
        found.append(attempt)
    return found


def _value(column: str, value: object) -> sa.ColumnElement[Any]:
    return sa.literal(value, attempts.c[column].type)


def _set(tx: Transaction, names: Sequence[str], **values: object) -> None:
    if names:
        tx.run(attempts.update().where(among(attempts.c.remote_name, names)).values(**values))


def _unlocked(
    tx: Transaction, names: Iterable[str], condition: sa.ColumnElement[bool]
) -> list[str]:
    """Lock the rows that nobody else has locked: waiting out of the jobs' order could deadlock."""
    if not (wanted := list(names)):
        return []
    statement = sa.select(attempts.c.remote_name).where(
        among(attempts.c.remote_name, wanted), condition
    )
    return list(tx.run(statement.with_for_update(key_share=True, skip_locked=True)).scalars())
