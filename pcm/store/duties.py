"""The `duties` table, which has a row for each duty of each queue.

A row says when the duty is next due, which worker has leased it, and whether a wake-up for it is
waiting in the broker.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import cache

import sqlalchemy as sa

from pcm.domain.duties import Duty, WakeUp
from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among
from pcm.store.tables.platforms import duties

IS_DUE = sa.or_(
    sa.and_(duties.c.lease.is_(None), duties.c.due_at <= NOW), duties.c.lease_until <= NOW
)
"""The duty is due and not leased, or its lease has run out."""

# To avoid deadlocks, every writer locks duties' rows in sorted order, and after the platform's row.
_PAIR = sa.tuple_(duties.c.duty, duties.c.platform)
# These take `_keys` as `among`. Their text is the same for any duties, so PostgreSQL plans
# them once. A locked row is skipped, so that a frozen worker cannot block a producer.
_KEY = sa.type_coerce(duties.c.duty, sa.Text) + sa.literal_column("' '") + duties.c.platform
_NAMED = sa.select(*_PAIR.clauses).where(among(_KEY)).with_for_update(skip_locked=True)
_UPDATE_NAMED = duties.update().where(_PAIR.in_(_NAMED))
_NOT_PENDING = sa.or_(duties.c.woken_at.is_(None), duties.c.woken_at <= sa.bindparam("overdue"))
_MARK_WOKEN = duties.update().where(_PAIR.in_(_NAMED.where(_NOT_PENDING))).returning(*_PAIR.clauses)


def register(tx: Transaction, wanted: Iterable[WakeUp]) -> None:
    """Add the rows that do not exist yet."""
    values = [{"platform": platform, "duty": duty} for duty, platform in sorted(wanted)]
    tx.run(tx.insert(duties).on_conflict_do_nothing(), values)


def schedule(tx: Transaction, wake_up: WakeUp, at: datetime | None) -> None:
    """Set when a duty is next due. With None, it is not due until it is scheduled again."""
    tx.run(_update(wake_up), due_at=at)


def schedule_by(tx: Transaction, wake_up: WakeUp, at: datetime) -> None:
    """Make a duty due at this time, unless it is already due earlier."""
    later = sa.or_(duties.c.due_at.is_(None), duties.c.due_at > at)
    tx.run(_update(wake_up).where(later).values(due_at=at))


def postpone(tx: Transaction, wake_up: WakeUp, at: datetime) -> None:
    """Move a duty that is scheduled before this time to this time."""
    tx.run(_update(wake_up).where(duties.c.due_at < at).values(due_at=at))


def make_due_unless_locked(tx: Transaction, wake_up: WakeUp) -> None:
    """Make a duty due now, unless that would mean waiting for its row."""
    tx.run(_UPDATE_NAMED, due_at=tx.now, among=_keys([wake_up]))


def due_at(tx: Transaction, wake_up: WakeUp) -> datetime | None:
    moment: datetime | None = tx.run(_select(duties.c.due_at, wake_up)).scalar()
    return moment


def reschedule(tx: Transaction, wake_up: WakeUp, was: datetime | None, at: datetime) -> None:
    """Set when a duty is next due, unless somebody has scheduled it since it `was` read."""
    tx.run(_update(wake_up).where(duties.c.due_at == was), due_at=at)


def take(
    tx: Transaction, wake_up: WakeUp, lease: str, until: datetime, *, then: datetime | None
) -> bool:
    """Lease a duty and make it due again at `then`. Return False if it is not due or is leased.

    The next due time is set now and not at the end of the run, so that it does not overwrite a
    request that arrives during the run. Either way, the duty's wake-up has then arrived.
    """
    leased = {"lease": lease, "lease_until": until, "due_at": then, "woken_at": None}
    if tx.run(_take_statement(wake_up), None, now=tx.now, **leased).rowcount:
        return True
    tx.run(_clear_statement(wake_up))
    return False


def renew(tx: Transaction, wake_up: WakeUp, lease: str, until: datetime) -> bool:
    """Extend the lease, or return False if it is lost. The row stays locked until the commit."""
    return bool(tx.run(_update_leased(wake_up), owner=lease, lease_until=until).rowcount)


def release(tx: Transaction, wake_up: WakeUp, lease: str) -> None:
    tx.run(_update_leased(wake_up), owner=lease, lease=None, lease_until=None)


def mark_woken(tx: Transaction, wanted: Iterable[WakeUp], lost_after: timedelta) -> list[WakeUp]:
    """Mark wake-ups as pending, and return those that the caller must send.

    A wake-up that is already pending is left out, unless it was marked over `lost_after` ago.
    This must be the transaction's only write: see `_without_waiting_for_disk`.
    """
    statement = _without_waiting_for_disk(_MARK_WOKEN) if tx.postgres else _MARK_WOKEN
    times = {"overdue": tx.now - lost_after, "woken_at": tx.now}
    return sorted(WakeUp(*row[:2]) for row in tx.run(statement, None, among=_keys(wanted), **times))


def clear_wake_up(tx: Transaction, wake_up: WakeUp) -> None:
    """Record that the pending wake-up has arrived, so that the next one is sent.

    This must be the transaction's only write: see `_without_waiting_for_disk`.
    """
    statement = _clear_statement(wake_up)
    tx.run(_without_waiting_for_disk(statement) if tx.postgres else statement)


def mark_done(tx: Transaction, done: Collection[WakeUp]) -> None:
    """Record that these duties have just finished some work. Locked rows are skipped."""
    if done:
        tx.run(_UPDATE_NAMED, done_at=tx.now, among=_keys(done))


def last_done(tx: Transaction) -> dict[str, datetime | None]:
    """Return when each queue last finished some work, by platform name or `CONTROL`."""
    statement = sa.select(duties.c.platform, sa.func.max(duties.c.done_at))
    return dict(tx.run(statement.where(duties.c.duty != Duty.PROBE).group_by("platform")).all())


def done_at(tx: Transaction, wake_up: WakeUp) -> datetime | None:
    moment: datetime | None = tx.run(_select(duties.c.done_at, wake_up)).scalar()
    return moment


def unanswered_since(tx: Transaction) -> dict[str, datetime]:
    """Return, by platform, since when a duty has been due without a worker taking its wake-up.

    Only syncs and stray checks count, because they recur whether or not there are jobs.
    """
    statement = sa.select(duties.c.platform, sa.func.min(duties.c.due_at)).where(
        duties.c.duty.in_([Duty.SYNC, Duty.STRAYS]),
        duties.c.woken_at.is_not(None),
        duties.c.lease.is_(None),
        duties.c.due_at <= tx.now,
    )
    return dict(tx.run(statement.group_by("platform")).all())


def serve_control(tx: Transaction, until: datetime) -> None:
    """Record that a worker serves the control queue. The time is kept on the tick's row."""
    tx.run(_update(WakeUp(Duty.TICK)), served_until=until)


def control_served_until(tx: Transaction) -> datetime | None:
    moment: datetime | None = tx.run(_select(duties.c.served_until, WakeUp(Duty.TICK))).scalar()
    return moment


def _keys(wake_ups: Iterable[WakeUp]) -> list[str]:
    return [f"{duty} {platform}" for duty, platform in wake_ups]


@cache
def _without_waiting_for_disk(statement: sa.Update) -> sa.Update:
    """Return a PostgreSQL statement whose transaction commits without waiting for the disk.

    A crash may then undo the whole transaction. For the mark of a wake-up, the only cost is one
    message too many, or one that is late.
    """
    return statement.returning(sa.func.set_config("synchronous_commit", "off", True))


@cache
def _take_statement(wake_up: WakeUp) -> sa.Update:
    return _update(wake_up).where(IS_DUE)


@cache
def _update_leased(wake_up: WakeUp) -> sa.Update:
    return _update(wake_up).where(duties.c.lease == sa.bindparam("owner"))


@cache
def _select(column: sa.Column[datetime], wake_up: WakeUp) -> sa.Select[datetime]:
    return sa.select(column).where(
        duties.c.platform == wake_up.platform, duties.c.duty == wake_up.duty
    )


@cache
def _clear_statement(wake_up: WakeUp) -> sa.Update:
    return _update(wake_up).where(duties.c.woken_at.is_not(None)).values(woken_at=None)


@cache
def _update(wake_up: WakeUp) -> sa.Update:
    return duties.update().where(
        duties.c.platform == wake_up.platform, duties.c.duty == wake_up.duty
    )
