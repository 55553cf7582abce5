"""The one statement with which a tick finds the duties that have work, on every queue."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.duties import CONTROL, Duty, WakeUp
from pcm.store import backlogs, duties, recovery
from pcm.store.backlogs import Backlog, Sign
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.platforms import duties as duty_rows
from pcm.store.tables.platforms import platforms


class Trigger(NamedTuple):
    """When a duty has work. Everything that is given must hold."""

    scheduled: bool
    rows: Backlog | Sign | None
    while_held: bool
    during_recovery: bool


class DueDuties:
    """Builds the statement once. It returns no row, and so costs little, when nothing is due."""

    def __init__(self, triggers: Mapping[Duty, Trigger]) -> None:
        # Messages would only pile up in a queue that no worker serves.
        served = sa.or_(duty_rows.c.platform == _text(CONTROL), platforms.c.served_until > NOW)
        has_work = sa.case(
            *((duty_rows.c.duty == _text(duty), _holds(each)) for duty, each in triggers.items()),
            else_=sa.false(),
        )
        self._statement = (
            sa.select(duty_rows.c.duty, duty_rows.c.platform)
            .outerjoin(platforms, platforms.c.name == duty_rows.c.platform)
            .where(sa.case((served, has_work), else_=sa.false()))
        )

    def find(self, tx: Transaction) -> list[WakeUp]:
        return [WakeUp(*row) for row in tx.run(self._statement, None, **backlogs.times(tx))]


def _holds(trigger: Trigger) -> sa.ColumnElement[bool]:
    """Return the trigger as a condition. Inside a CASE, its parts are evaluated in this order."""
    parts: list[sa.ColumnElement[bool]] = []
    if trigger.scheduled:
        parts.append(duties.IS_DUE)
    if not trigger.while_held:
        parts.append(platforms.c.held_since.is_(None))
    if not trigger.during_recovery:
        parts.append(~recovery.UNDERWAY)
    if isinstance(trigger.rows, Backlog):
        parts.append(trigger.rows.has_rows_on(duty_rows.c.platform))
    elif trigger.rows:
        parts.append(trigger.rows.condition)
    return sa.and_(sa.true(), *parts)


def _text(value: str) -> sa.ColumnElement[str]:
    """Return one of PCM's own constants as SQL, which is cheaper to run than a parameter."""
    return sa.literal_column(f"'{value}'")
