"""Events."""

from collections.abc import Iterable

import sqlalchemy as sa

from pcm.domain.events import Event
from pcm.domain.names import SWEEP_PREFIX
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables import events, jobs


def add(tx: Transaction, new: Iterable[Event]) -> None:
    rows.append(tx, events, new)


def latest(tx: Transaction, job_id: str | None, limit: int | None) -> list[Event]:
    """The last events, in the order written. A sweep's are those of all the jobs it has had."""
    statement = rows.select_records(events, Event).order_by(events.c.id.desc()).limit(limit)
    if job_id is not None and job_id.startswith(SWEEP_PREFIX):
        own = sa.select(jobs.c.id).where(jobs.c.sweep_id == job_id)
        statement = statement.where(events.c.job_id.in_(own))
    elif job_id is not None:
        statement = statement.where(events.c.job_id == job_id)
    return rows.fetch(tx, statement, Event)[::-1]
