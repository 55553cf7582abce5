"""The idle check: one statement that lets a tick skip its work when there is none."""

from datetime import datetime
from functools import cache

import sqlalchemy as sa

from pcm.domain.duties import Duty
from pcm.store import recovery
from pcm.store.attempts import LIVE
from pcm.store.backlogs import Backlog
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.jobs import dependencies, jobs
from pcm.store.tables.platforms import duties, inquiries

# The work that the tick does itself, and does not wake a duty for.
_WORK_OF_THE_TICK = (
    LIVE,  # A live attempt may have to be moved, withdrawn, or stopped for its budget.
    jobs.c.unplaced > sa.literal_column("0"),
    jobs.c.alarm_at <= NOW,
    dependencies.c.after_id.is_not(None),
    inquiries.c.id.is_not(None),
)


def idle_since(
    tx: Transaction, backlogs: tuple[Backlog, ...], scheduled: tuple[Duty, ...]
) -> datetime | None:
    """Return when the last full tick was recorded, or None if there is any sign of work.

    Besides the tick's own work and a recovery, the signs are a row in one of the `backlogs`, and
    one of the `scheduled` duties being due or under way.
    """
    ticked_at: datetime | None = tx.run(_statement(backlogs, scheduled), now=tx.now).scalar()
    return ticked_at


@cache
def _statement(backlogs: tuple[Backlog, ...], scheduled: tuple[Duty, ...]) -> sa.Executable:
    due_or_under_way = sa.and_(
        sa.or_(*(duties.c.duty == duty for duty in scheduled)),
        sa.or_(duties.c.due_at <= NOW, duties.c.lease.is_not(None)),
    )
    signs = (*_WORK_OF_THE_TICK, *(backlog.condition for backlog in backlogs), due_or_under_way)
    return sa.select(duties.c.done_at).where(
        duties.c.duty == Duty.TICK,
        ~recovery.UNDERWAY,
        *(~sa.exists().where(sign).correlate(None) for sign in signs),
    )
