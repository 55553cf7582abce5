"""Queries for attempts, and for the leases that workers take on them."""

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
# While work is suspended after a restore, only stops go ahead. Any other step would act on rows
# that may be out of date.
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
# The query for due attempts, by whether they have a remote id.
_DUE = {
    created: _RECORDS.where(attempts.c.platform == sa.bindparam("name"), attempts.c.due_at <= NOW)
    .where(CREATED if created else ~CREATED, _MAY_PROCEED)
    .order_by(attempts.c.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
    .with_for_update(key_share=True, skip_locked=True, of=attempts)
    for created in (False, True)
}
_FIRST_SEND = attempts.c.sent_at.is_(None)
_RECORD_SEND = (
    attempts.update()
    .where(among(attempts.c.remote_name))
    .values(
        resend=False,
        sent_at=sa.case((_FIRST_SEND, NOW), else_=attempts.c.sent_at),
        scope=sa.case((_FIRST_SEND, sa.bindparam("where", type_=sa.JSON)), else_=attempts.c.scope),
    )
)


class PolledAttempt(NamedTuple):
    """The fields that a polling pass needs in order to tell whether an attempt has changed."""

    remote: RemoteJob
    job_id: str
    state: AttemptState
    remote_state: str | None
    reason: Reason | None
    endpoint: str | None
    listed: bool
    flagged: bool
    """It has misses or a failed call on record, which a new status report should clear."""


def of_jobs(
    tx: Transaction, job_ids: Sequence[str], *, lock: bool = False
) -> dict[str, list[AttemptRecord]]:
    """Return each job's attempts, ordered by attempt number and then by replica.

    With `lock`, the attempts are locked. The caller must have locked their jobs first.
    """
    found: dict[str, list[AttemptRecord]] = {job_id: [] for job_id in job_ids}
    for attempt in _fetch(tx, _OF_JOBS_LOCKED if lock else _OF_JOBS, among=job_ids):
        found[attempt.job_id].append(attempt)
    return found


def named(tx: Transaction, names: Sequence[str]) -> dict[str, AttemptRecord]:
    """Return the attempts that have these remote names, by name. Unknown names are left out."""
    found = _fetch(tx, _RECORDS.where(among(attempts.c.remote_name, names)))
    return {attempt.remote_name: attempt for attempt in found}


def save(
    tx: Transaction,
    old: Mapping[str, AttemptRecord],
    new: Mapping[str, AttemptRecord],
    jobs: Mapping[str, JobRecord],
) -> None:
    """Delete, update and insert attempts so that the rows of `old` become those of `new`.

    Both are keyed by remote name. The caller must have locked the jobs and their attempts.
    """
    if dropped := [name for name in old if name not in new]:
        tx.run(attempts.delete().where(among(attempts.c.remote_name, dropped)))
    existing = [(old[name], attempt) for name, attempt in new.items() if name in old]
    rows.update_changed(tx, attempts, "remote_name", existing)
    added = [attempt for name, attempt in new.items() if name not in old]
    bulk.insert(tx, attempts, [_new_row(attempt, jobs[attempt.job_id]) for attempt in added])


def claim(
    tx: Transaction, platform: str, *, created: bool, lease: str, until: datetime, limit: int
) -> list[AttemptRecord]:
    """Lock and lease due attempts as `lock_due` finds them. Return them as they were before."""
    claimed = lock_due(tx, platform, created=created, limit=limit)
    set_lease(tx, [attempt.remote_name for attempt in claimed], lease, until)
    return claimed


def lock_due(tx: Transaction, platform: str, *, created: bool, limit: int) -> list[AttemptRecord]:
    """Lock and return the platform's attempts that have been due longest.

    `created` chooses those with a remote id or those without. Rows that another transaction has
    locked are skipped.
    """
    return _fetch(tx, _DUE[created], name=platform, now=tx.now, limit=limit)


def set_lease(tx: Transaction, names: Sequence[str], lease: str, until: datetime) -> None:
    """Lease attempts that the caller has locked. They become due again at `until`."""
    _update(tx, names, lease=lease, due_at=until)


def lease_for_sending(
    tx: Transaction,
    names: Sequence[str],
    lease: str,
    until: datetime,
    deadline: datetime,
    scope: Mapping[str, str],
) -> None:
    """Lease attempts that the caller has locked, and record that they are about to be sent.

    From this point each create has an unknown outcome, until its reply or a look-up settles it.
    `deadline` is the latest time at which the send can finish.
    """
    if names:
        given = {"among": names, "now": tx.now, "where": dict(scope)}
        tx.run(_RECORD_SEND, None, lease=lease, due_at=until, doubt_until=deadline, **given)


def confirm_sending(tx: Transaction, name: str, lease: str, deadline: datetime) -> bool:
    """Return whether a delayed create may still be sent, and if so store its new deadline.

    It may be sent only if the lease is still this one, has not run out, and no stop is requested.
    """
    statement = attempts.update().where(
        attempts.c.remote_name == name,
        attempts.c.lease == lease,
        attempts.c.due_at > tx.now,
        ~attempts.c.stopping,
    )
    return bool(tx.run(statement.values(doubt_until=deadline)).rowcount)


def renew(tx: Transaction, leases: Mapping[str, str], until: datetime) -> None:
    """Extend the leases that are still owned. `leases` maps remote names to leases.

    Rows that another transaction has locked are skipped.
    """
    still_owned = among(attempts.c.lease, list(set(leases.values())))
    _update(tx, _lock_available(tx, list(leases), still_owned), due_at=until)


def live_on_platform(tx: Transaction, platform: str) -> list[PolledAttempt]:
    """Return the platform's live attempts that have a remote id."""
    columns = attempts.c
    flagged = sa.or_(columns.misses > 0, sa.and_(columns.trouble.is_not(None), ~columns.stopping))
    # `sent_at` is null if the remote id arrived after PCM had concluded that the create never got
    # through.
    sent_at = sa.func.coalesce(columns.sent_at, columns.created_at)
    statement = sa.select(
        *(
            columns.remote_id,
            columns.remote_name,
            columns.kind,
            sent_at,
            columns.nodes,
            columns.scope,
        ),
        *(
            columns.job_id,
            columns.state,
            columns.remote_state,
            columns.reason,
            columns.endpoint,
            columns.listed,
            flagged,
        ),
    ).where(columns.platform == platform, LIVE, CREATED)
    return [
        PolledAttempt(
            RemoteJob(id=id_, name=name, kind=kind, sent_at=at, nodes=nodes, scope=scope), *rest
        )
        for id_, name, kind, at, nodes, scope, *rest in tx.run(statement).all()
    ]


def mark_listed(tx: Transaction, names: Sequence[str]) -> None:
    """Record that a polling pass saw these attempts. Ended or locked attempts are skipped."""
    _update(tx, _lock_available(tx, names, LIVE), listed=True)


def mark_missing(tx: Transaction, names: Sequence[str], listed_at: datetime | None) -> None:
    """Record that a polling pass did not see these attempts, and make a check by id due.

    `listed_at` is the time of the previous pass. It becomes the `seen_at` of the attempts which
    that pass did see. Ended or locked attempts are skipped.
    """
    columns = attempts.c
    seen_at: sa.ColumnElement[Any] = columns.seen_at
    if listed_at is not None:
        older = sa.and_(
            columns.listed, sa.or_(columns.seen_at.is_(None), columns.seen_at < listed_at)
        )
        seen_at = sa.case((older, _literal("seen_at", listed_at)), else_=columns.seen_at)
    due_at = sa.func.coalesce(columns.due_at, _literal("due_at", tx.now))
    _update(tx, _lock_available(tx, names, LIVE), listed=False, seen_at=seen_at, due_at=due_at)


def count_unsent(tx: Transaction, platform: str) -> int:
    """Return how many attempts on the platform are waiting to be sent."""
    statement = sa.select(sa.func.count()).where(attempts.c.platform == platform, UNSENT)
    return int(tx.run(statement).scalar_one())


def unsent_jobs(tx: Transaction, platform: str, kind: Kind | None = None) -> list[str]:
    """Return the job id of each attempt on the platform that is waiting to be sent."""
    statement = sa.select(attempts.c.job_id).where(attempts.c.platform == platform, UNSENT)
    if kind is not None:
        statement = statement.where(attempts.c.kind == kind)
    return list(tx.run(statement).scalars())


def to_move(tx: Transaction, draining: Sequence[str], limit: int) -> list[str]:
    """Return the jobs with an attempt that has waited too long or is on a draining platform.

    `limit` applies to each of the two groups, and a job may appear more than once.
    """
    columns = attempts.c
    statement = sa.select(columns.job_id).where(columns.move_at <= tx.now).limit(limit)
    found = list(tx.run(statement).scalars())
    if draining:
        is_pending = (
            LIVE,
            columns.state == AttemptState.PENDING,
            columns.started_at.is_(None),
            ~columns.stopping,
        )
        statement = (
            sa.select(columns.job_id)
            .where(columns.platform.in_(draining), *is_pending)
            .limit(limit)
        )
        found += tx.run(statement).scalars()
    return found


def _new_row(attempt: AttemptRecord, job: JobRecord) -> dict[str, Any]:
    """Return a new attempt's row, including the columns copied from its job and its spec."""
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
    """Run a query built on `_RECORDS`, and return the attempts with `seen_at` up to date.

    A polling pass does not write to unchanged attempts. For one that the last pass listed, the
    platform's `polled_at` is therefore used if it is later than the stored `seen_at`.
    """
    found = []
    for row in tx.run(statement, **parameters).all():
        attempt, polled_at = rows.record_from_row(row, AttemptRecord), row[-1]
        if attempt.listed and polled_at:
            attempt = copy_with(attempt, seen_at=max(polled_at, attempt.seen_at or polled_at))
        found.append(attempt)
    return found


def _literal(column: str, value: object) -> sa.ColumnElement[Any]:
    return sa.literal(value, attempts.c[column].type)


def _update(tx: Transaction, names: Sequence[str], **values: object) -> None:
    if names:
        tx.run(attempts.update().where(among(attempts.c.remote_name, names)).values(**values))


def _lock_available(
    tx: Transaction, names: Iterable[str], condition: sa.ColumnElement[bool]
) -> list[str]:
    """Lock the named attempts that meet the condition, and return their names.

    Rows that are already locked are skipped. The caller has not locked the jobs, so waiting for an
    attempt would break the lock order and could deadlock.
    """
    if not (wanted := list(names)):
        return []
    statement = sa.select(attempts.c.remote_name).where(
        among(attempts.c.remote_name, wanted), condition
    )
    return list(tx.run(statement.with_for_update(key_share=True, skip_locked=True)).scalars())
