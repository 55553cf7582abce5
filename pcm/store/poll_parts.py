"""The parts into which the polling of a busy platform is divided, and the leases on them.

A platform has rows here only while it is polled in parts. Taking a lease moves `due_at` to the time
when the lease runs out, so the part of a worker that dies becomes due again without any clean-up.
"""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.platforms import poll_parts

_OF_PLATFORM = poll_parts.c.platform == sa.bindparam("name")
_DUE_TIMES = sa.select(poll_parts.c.part, poll_parts.c.due_at).where(_OF_PLATFORM)
_POLL_TIMES = sa.select(poll_parts.c.polled_at).where(_OF_PLATFORM)
_LONGEST_DUE = (
    sa.select(poll_parts.c.part)
    .where(_OF_PLATFORM, poll_parts.c.due_at <= NOW)
    .order_by(poll_parts.c.due_at, poll_parts.c.part)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_UPDATE = poll_parts.update().where(_OF_PLATFORM, poll_parts.c.part == sa.bindparam("which"))
_UPDATE_OWNED = _UPDATE.where(poll_parts.c.lease == sa.bindparam("token"))
_UPDATE_FINISHED = poll_parts.update().where(_OF_PLATFORM, poll_parts.c.due_at.is_(None))


def unfinished(tx: Transaction, platform: str) -> dict[str, bool]:
    """Return each stored part of the platform, and whether it is due or leased."""
    return {part: due_at is not None for part, due_at in tx.run(_DUE_TIMES, name=platform)}


def make_due(tx: Transaction, platform: str, new: Iterable[str]) -> None:
    """Add the new parts, and make every part due that is not already due or leased."""
    rows = [{"platform": platform, "part": part} for part in sorted(new)]
    tx.run(tx.insert(poll_parts).on_conflict_do_nothing(), rows)
    tx.run(_UPDATE_FINISHED, name=platform, due_at=tx.now)


def take(tx: Transaction, platform: str, lease: str, until: datetime) -> str | None:
    """Lease the part that has been due longest and return it, or None if no part is due."""
    part: str | None = tx.run(_LONGEST_DUE, name=platform, now=tx.now).scalar()
    if part is not None:
        tx.run(_UPDATE, name=platform, which=part, lease=lease, due_at=until)
    return part


def renew(tx: Transaction, platform: str, part: str, lease: str, until: datetime) -> bool:
    """Extend the lease, or return False if it is lost. The row stays locked until the commit."""
    renewed = tx.run(_UPDATE_OWNED, name=platform, which=part, token=lease, due_at=until)
    return bool(renewed.rowcount)


def release(tx: Transaction, platform: str, part: str, lease: str) -> None:
    tx.run(_UPDATE_OWNED, name=platform, which=part, token=lease, lease=None, due_at=None)


def mark_polled(tx: Transaction, platform: str, part: str, began_at: datetime) -> datetime | None:
    """Record a successful pass over a part. The caller must have locked the platform.

    Return the time since which every part has been polled, or None if some part never has.
    """
    tx.run(_UPDATE, name=platform, which=part, polled_at=began_at)
    times: list[datetime] = tx.run(_POLL_TIMES, name=platform).scalars().all()
    return min(times) if all(times) else None


def remove(tx: Transaction, platform: str) -> None:
    tx.run(poll_parts.delete().where(poll_parts.c.platform == platform))
