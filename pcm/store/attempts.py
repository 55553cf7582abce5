"""Queries for attempts, and for the leases that workers take on them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.fast_records import assemble
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.reasons import Reason
from pcm.domain.states import AttemptState
from pcm.store import bulk, recovery, rows
from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among
from pcm.store.tables.jobs import attempts
from pcm.store.tables.jobs import jobs as job_rows
from pcm.store.tables.platforms import platforms, poll_parts

LIVE = attempts.c.ended_at.is_(None)
CREATED = attempts.c.remote_id.is_not(None)
UNSENT = sa.and_(attempts.c.due_at.is_not(None), ~CREATED, attempts.c.doubt_until.is_(None))
AWAITS_FILES = sa.and_(UNSENT, attempts.c.stage.is_not_distinct_from(sa.literal_column("'due'")))
# While work is suspended after a restore, only stops go ahead. Any other step would act on rows
# that may be out of date.
_MAY_PROCEED = sa.or_(
    ~recovery.UNDERWAY, sa.and_(CREATED, attempts.c.stopping, attempts.c.moving.is_(None))
)

# A polling pass does not write to unchanged attempts. So an attempt that the last pass listed was
# seen when that pass began, unless its stored `seen_at` is later.
_POLLED_AT = sa.func.coalesce(
    sa.select(poll_parts.c.polled_at)
    .where(poll_parts.c.platform == attempts.c.platform, poll_parts.c.part == attempts.c.poll_part)
    .scalar_subquery(),
    sa.select(platforms.c.polled_at)
    .where(platforms.c.name == attempts.c.platform)
    .scalar_subquery(),
)
_SEEN_AT = sa.case(
    (~attempts.c.listed, attempts.c.seen_at),
    (attempts.c.seen_at.is_(None) | (attempts.c.seen_at < _POLLED_AT), _POLLED_AT),
    else_=attempts.c.seen_at,
)
_RECORDS = sa.select(
    *(
        _SEEN_AT.label(name) if name == "seen_at" else attempts.c[name]
        for name in AttemptRecord.__dataclass_fields__
    )
)
COLUMNS = tuple(_RECORDS.selected_columns)
"""The fields of an `AttemptRecord` in order, for a statement that joins `attempts` to its rows."""

_OF_JOBS = _RECORDS.where(among(attempts.c.job_id)).order_by(
    attempts.c.job_id, attempts.c.number, attempts.c.replica
)
_FOR_LOGS = _RECORDS.add_columns(job_rows.c.has_secrets).where(
    among(attempts.c.remote_name), job_rows.c.id == attempts.c.job_id
)
_OF_JOBS_LOCKED = _OF_JOBS.with_for_update(key_share=True, of=attempts)
_ALL_DUE = (
    _RECORDS.where(attempts.c.platform == sa.bindparam("name"), attempts.c.due_at <= NOW)
    .where(_MAY_PROCEED)
    .order_by(attempts.c.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
    .with_for_update(key_share=True, skip_locked=True, of=attempts)
)
# The query for due attempts, by whether they have a remote id.
_DUE = {True: _ALL_DUE.where(CREATED), False: _ALL_DUE.where(~CREATED, ~AWAITS_FILES)}
_DUE_FOR_STAGING = _ALL_DUE.where(AWAITS_FILES)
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
_CONFIRM_SEND = attempts.update().where(
    attempts.c.remote_name == sa.bindparam("name"),
    attempts.c.lease == sa.bindparam("token"),
    attempts.c.due_at > NOW,
    ~attempts.c.stopping,
)
_LIVE_ON_PLATFORM = sa.and_(attempts.c.platform == sa.bindparam("name"), LIVE)
_POLLED = sa.select(
    attempts.c.remote_id,
    attempts.c.remote_name,
    attempts.c.kind,
    # `sent_at` is null if the remote id arrived after PCM had concluded that the create never got
    # through.
    sa.func.coalesce(attempts.c.sent_at, attempts.c.created_at),
    attempts.c.nodes,
    sa.cast(attempts.c.scope, sa.Text),
    attempts.c.job_id,
    attempts.c.state,
    attempts.c.remote_state,
    attempts.c.reason,
    attempts.c.endpoint,
    attempts.c.listed,
    sa.or_(attempts.c.misses > 0, sa.and_(attempts.c.trouble.is_not(None), ~attempts.c.stopping)),
).where(_LIVE_ON_PLATFORM, CREATED)
_POLLED_IN_PART = _POLLED.where(attempts.c.poll_part == sa.bindparam("part"))
_PART_SIZES = (
    sa.select(attempts.c.poll_part, sa.func.count())
    .where(_LIVE_ON_PLATFORM)
    .group_by(attempts.c.poll_part)
)
_REMOTE_IDS = sa.select(attempts.c.remote_name, attempts.c.remote_id).where(
    _LIVE_ON_PLATFORM, CREATED
)
_COUNT_UNSENT = sa.select(sa.func.count()).where(
    attempts.c.platform == sa.bindparam("name"), UNSENT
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


def named_for_logs(tx: Transaction, names: Sequence[str]) -> dict[str, tuple[AttemptRecord, bool]]:
    """Do as `named` does, and give with each attempt whether its job has secrets."""
    found = tx.run(_FOR_LOGS, among=names).all()
    return {x.remote_name: (rows.record_from_row(x, AttemptRecord), x.has_secrets) for x in found}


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
    new_rows = [_new_row(x, jobs[x.job_id]) | {"poll_part": x.job_id[:1]} for x in added]
    bulk.insert(tx, attempts, new_rows)


def claim(
    tx: Transaction, platform: str, *, created: bool, lease: str, until: datetime, limit: int
) -> list[AttemptRecord]:
    """Lock and lease due attempts as `lock_due` finds them. Return them as they were before."""
    claimed = lock_due(tx, platform, created=created, limit=limit)
    set_lease(tx, [attempt.remote_name for attempt in claimed], lease, until)
    return claimed


def claim_for_staging(
    tx: Transaction, platform: str, lease: str, until: datetime, limit: int
) -> list[AttemptRecord]:
    """Do as `claim` does, for the due attempts whose files have yet to be sent."""
    claimed = _fetch(tx, _DUE_FOR_STAGING, name=platform, now=tx.now, limit=limit)
    set_lease(tx, [attempt.remote_name for attempt in claimed], lease, until)
    return claimed


def lock_due(tx: Transaction, platform: str, *, created: bool, limit: int) -> list[AttemptRecord]:
    """Lock and return the platform's attempts that have been due longest.

    `created` chooses those with a remote id or those without. Attempts that wait for their files,
    and rows that another transaction has locked, are skipped.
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
    confirmed = tx.run(_CONFIRM_SEND, name=name, token=lease, now=tx.now, doubt_until=deadline)
    return bool(confirmed.rowcount)


def renew(tx: Transaction, leases: Mapping[str, str], until: datetime) -> None:
    """Extend the leases that are still owned. `leases` maps remote names to leases.

    Rows that another transaction has locked are skipped.
    """
    still_owned = among(attempts.c.lease, list(set(leases.values())))
    _update(tx, _lock_available(tx, list(leases), still_owned), due_at=until)


def live_on_platform(
    tx: Transaction, platform: str, part: str | None = None
) -> list[PolledAttempt]:
    """Return the platform's live attempts that have a remote id: all, or those of one part."""
    # Nearly all attempts have the same scope, so each text is parsed once.
    parse_scope = cache(json.loads)
    found = []
    for row in tx.run(_POLLED if part is None else _POLLED_IN_PART, name=platform, part=part).all():
        remote = {
            "id": row[0],
            "name": row[1],
            "kind": row[2],
            "sent_at": row[3],
            "nodes": row[4],
            "scope": parse_scope(row[5]),
        }
        found.append(PolledAttempt(assemble(RemoteJob, remote), *row[6:]))
    return found


def live_remote_ids(tx: Transaction, platform: str) -> dict[str, str]:
    """Return the remote ids of the platform's live attempts, by remote name."""
    return dict(tx.run(_REMOTE_IDS, name=platform).all())


def count_by_part(tx: Transaction, platform: str) -> dict[str, int]:
    """Return how many live attempts the platform has in each part of its polling."""
    return dict(tx.run(_PART_SIZES, name=platform).all())


def mark_listed(tx: Transaction, names: Sequence[str]) -> None:
    """Record that a polling pass saw these attempts. Ended or locked attempts are skipped."""
    _update(tx, _lock_available(tx, names, LIVE), listed=True)


def mark_missing(tx: Transaction, names: Sequence[str]) -> None:
    """Record that a polling pass did not see these attempts, and make a check by id due.

    Call this before storing the time of the pass, because the time of the previous pass becomes
    the `seen_at` of the attempts which that pass did see. Ended or locked attempts are skipped.
    """
    if available := _lock_available(tx, names, LIVE):
        due_at = sa.func.coalesce(attempts.c.due_at, sa.literal(tx.now, attempts.c.due_at.type))
        _update(tx, available, listed=False, seen_at=_SEEN_AT, due_at=due_at)


def count_unsent(tx: Transaction, platform: str) -> int:
    """Return how many attempts on the platform are waiting to be sent."""
    return int(tx.run(_COUNT_UNSENT, name=platform).scalar_one())


def unsent_jobs(tx: Transaction, platform: str) -> list[str]:
    """Return the job id of each attempt on the platform that is waiting to be sent."""
    statement = sa.select(attempts.c.job_id).where(attempts.c.platform == platform, UNSENT)
    return list(tx.run(statement).scalars())


def to_move(tx: Transaction, draining: Sequence[str], limit: int) -> list[str]:
    """Return the jobs with an attempt that has waited too long or is on a draining platform.

    `limit` applies to each of the two groups, and a job may appear more than once.
    """
    columns = attempts.c
    statement = sa.select(columns.job_id).where(columns.move_at <= tx.now).limit(limit)
    found = list(tx.run(statement).scalars())
    return found + (pending_jobs(tx, draining, limit) if draining else [])


def pending_jobs(tx: Transaction, platforms: Sequence[str], limit: int | None = None) -> list[str]:
    """Return the job id of each attempt that waits in these platforms' own queues."""
    columns = attempts.c
    is_pending = (
        LIVE,
        columns.state == AttemptState.PENDING,
        columns.started_at.is_(None),
        ~columns.stopping,
    )
    statement = sa.select(columns.job_id).where(columns.platform.in_(platforms), *is_pending)
    return list(tx.run(statement.limit(limit)).scalars())


def _new_row(attempt: AttemptRecord, job: JobRecord) -> dict[str, Any]:
    """Return a new attempt's row, including the columns copied from its job and its spec."""
    return vars(attempt) | {
        "user": job.user,
        "org": job.org,
        "sweep_id": job.sweep_id,
        "max_runtime": job.max_runtime,
        "accelerator": attempt.spec.accelerator,
        "card": attempt.spec.card,
        "cards": attempt.spec.cards * attempt.nodes,
        "unit_price": attempt.spec.unit_price,
    }


def _fetch(tx: Transaction, statement: sa.Executable, **parameters: Any) -> list[AttemptRecord]:
    """Run a query built on `_RECORDS`, and return the attempts."""
    return [rows.record_from_row(x, AttemptRecord) for x in tx.run(statement, **parameters).all()]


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
