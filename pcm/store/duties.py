"""When each queue's duties are due, who holds them, and which have a wake-up on its way."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.duties import Duty, WakeUp
from pcm.store import attempts as attempt_store
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import attempts, logs
from pcm.store.tables.platforms import duties, inquiries, platforms

# Every writer takes duties' rows in sorted order, and after their platform's row.
_PAIR = sa.tuple_(duties.c.duty, duties.c.platform)
_UNWOKEN = sa.select(*_PAIR.clauses).where(
    _PAIR.in_(sa.bindparam("wanted", expanding=True)),
    sa.or_(duties.c.woken_at.is_(None), duties.c.woken_at <= sa.bindparam("overdue")),
)
# A locked row is passed over, so that a frozen worker cannot hold up a producer.
_WAKE = (
    duties.update()
    .where(_PAIR.in_(_UNWOKEN.with_for_update(skip_locked=True)))
    .returning(*_PAIR.clauses)
)


class Backlog(NamedTuple):
    """What one platform's rows are waiting for."""

    platform: str
    unsent: bool
    to_send: bool
    to_check: bool
    to_watch: bool
    logs_wanted: bool
    to_backfill: bool
    to_answer: bool


def register(tx: Transaction, wanted: Iterable[WakeUp]) -> None:
    values = [{"platform": platform, "duty": duty} for duty, platform in sorted(wanted)]
    tx.run(tx.insert(duties).on_conflict_do_nothing(), values)


def schedule(tx: Transaction, wake_up: WakeUp, at: datetime | None) -> None:
    tx.run(_update(wake_up), due_at=at)


def schedule_by(tx: Transaction, wake_up: WakeUp, at: datetime) -> None:
    """Make a duty due no later than this."""
    later = sa.or_(duties.c.due_at.is_(None), duties.c.due_at > at)
    tx.run(_update(wake_up).where(later).values(due_at=at))


def postpone(tx: Transaction, wake_up: WakeUp, at: datetime) -> None:
    """Make a duty that is due at all due no sooner than this."""
    tx.run(_update(wake_up).where(duties.c.due_at < at).values(due_at=at))


def due(tx: Transaction) -> set[WakeUp]:
    statement = sa.select(duties.c.duty, duties.c.platform).where(_is_due(tx.now))
    return {WakeUp(*row) for row in tx.run(statement)}


def backlogs(tx: Transaction) -> list[Backlog]:
    return [Backlog(*row) for row in tx.run(_backlogs(), now=tx.now)]


def take(
    tx: Transaction, wake_up: WakeUp, lease: str, until: datetime, *, then: datetime | None
) -> bool:
    """Lease a due duty, and set when it is due next.

    That is set now and not at the end, so that a request which comes meanwhile is kept.
    """
    statement = _update(wake_up).where(_is_due(tx.now))
    return bool(tx.run(statement.values(lease=lease, lease_until=until, due_at=then)).rowcount)


def renew(tx: Transaction, wake_up: WakeUp, lease: str, until: datetime) -> bool:
    """Whether the lease is still held. If so, it stays held until this transaction ends."""
    statement = _update(wake_up).where(duties.c.lease == lease)
    return bool(tx.run(statement.values(lease_until=until)).rowcount)


def release(tx: Transaction, wake_up: WakeUp, lease: str) -> None:
    tx.run(_update(wake_up).where(duties.c.lease == lease).values(lease=None, lease_until=None))


def mark_woken(tx: Transaction, wanted: Iterable[WakeUp], patience: timedelta) -> list[WakeUp]:
    """Those that need a message: none is on its way, or it is so late that it may be lost."""
    marked = tx.run(_WAKE, wanted=list(wanted), overdue=tx.now - patience, woken_at=tx.now)
    return sorted(WakeUp(*row) for row in marked)


def mark_awake(tx: Transaction, wake_up: WakeUp) -> None:
    tx.run(_awake(wake_up))


def mark_done(tx: Transaction, wake_up: WakeUp) -> None:
    tx.run(_update(wake_up), done_at=tx.now)


def last_done(tx: Transaction) -> dict[str, datetime | None]:
    """By platform, and under `CONTROL`, when work was last finished."""
    statement = sa.select(duties.c.platform, sa.func.max(duties.c.done_at))
    return dict(tx.run(statement.where(duties.c.duty != Duty.PROBE).group_by("platform")).all())


def done_at(tx: Transaction, wake_up: WakeUp) -> datetime | None:
    moment: datetime | None = tx.run(_select(duties.c.done_at, wake_up)).scalar()
    return moment


def unanswered_since(tx: Transaction) -> dict[str, datetime]:
    """By platform, since when a duty has been due whose wake-up no worker has taken.

    Only syncs and sweeps count, because they recur whether or not there are jobs.
    """
    statement = sa.select(duties.c.platform, sa.func.min(duties.c.due_at)).where(
        duties.c.duty.in_([Duty.SYNC, Duty.STRAYS]),
        duties.c.woken_at.is_not(None),
        duties.c.lease.is_(None),
        duties.c.due_at <= tx.now,
    )
    return dict(tx.run(statement.group_by("platform")).all())


def serve_control(tx: Transaction, until: datetime) -> None:
    tx.run(_update(WakeUp(Duty.TICK)), served_until=until)


def control_served_until(tx: Transaction) -> datetime | None:
    moment: datetime | None = tx.run(_select(duties.c.served_until, WakeUp(Duty.TICK))).scalar()
    return moment


@cache
def _select(column: sa.Column[datetime], wake_up: WakeUp) -> sa.Select[datetime]:
    return sa.select(column).where(
        duties.c.platform == wake_up.platform, duties.c.duty == wake_up.duty
    )


@cache
def _awake(wake_up: WakeUp) -> sa.Update:
    return _update(wake_up).where(duties.c.woken_at.is_not(None)).values(woken_at=None)


@cache
def _update(wake_up: WakeUp) -> sa.Update:
    return duties.update().where(
        duties.c.platform == wake_up.platform, duties.c.duty == wake_up.duty
    )


def _is_due(now: datetime) -> sa.ColumnElement[bool]:
    free_and_due = sa.and_(duties.c.lease.is_(None), duties.c.due_at <= now)
    return sa.or_(free_and_due, duties.c.lease_until <= now)


@cache
def _backlogs() -> sa.Executable:
    def any_attempt(*conditions: sa.ColumnElement[bool]) -> sa.Exists:
        return sa.exists().where(attempts.c.platform == platforms.c.name, *conditions)

    is_due, created = attempts.c.due_at <= NOW, attempt_store.CREATED
    return sa.select(
        platforms.c.name,
        any_attempt(attempt_store.UNSENT),
        any_attempt(is_due, ~created),
        any_attempt(is_due, created),
        any_attempt(attempt_store.LIVE, created),
        sa.exists().where(logs.c.platform == platforms.c.name, logs.c.due_at <= NOW),
        sa.exists().where(imported.c.platform == platforms.c.name, imported.c.due_at <= NOW),
        sa.exists().where(inquiries.c.platform == platforms.c.name, inquiries.c.due_at <= NOW),
    )
