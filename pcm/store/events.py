"""Events."""

from collections.abc import Iterable

from pcm.domain.events import Event
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables import events


def add(tx: Transaction, new: Iterable[Event]) -> None:
    rows.append(tx, events, new)


def latest(tx: Transaction, job_id: str | None, limit: int | None) -> list[Event]:
    """The last events, in the order in which they were written."""
    statement = rows.select_records(events, Event).order_by(events.c.id.desc()).limit(limit)
    if job_id is not None:
        statement = statement.where(events.c.job_id == job_id)
    return rows.fetch(tx, statement, Event)[::-1]
