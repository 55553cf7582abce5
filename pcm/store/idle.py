"""Whether there is nothing to do at all, in the one statement that most ticks need."""

from datetime import datetime

import sqlalchemy as sa

from pcm.domain.duties import Duty
from pcm.store import recovery
from pcm.store.attempts import LIVE
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import dependencies, jobs, logs
from pcm.store.tables.platforms import duties, inquiries

_WORK = (
    LIVE,
    jobs.c.unplaced > sa.literal_column("0"),
    jobs.c.alarm_at <= NOW,
    dependencies.c.after_id.is_not(None),
    logs.c.due_at <= NOW,
    imported.c.due_at <= NOW,
    inquiries.c.id.is_not(None),
    sa.and_(duties.c.duty != Duty.POLL, sa.or_(duties.c.due_at <= NOW, duties.c.lease != "")),
)
_LULL = sa.select(duties.c.done_at).where(
    duties.c.duty == Duty.TICK,
    ~recovery.UNDERWAY,
    *(~sa.exists().where(work).correlate(None) for work in _WORK),
)


def last_full_tick(tx: Transaction) -> datetime | None:
    """When a tick last looked at everything, or None if there is any sign of work."""
    moment: datetime | None = tx.run(_LULL, now=tx.now).scalar()
    return moment
