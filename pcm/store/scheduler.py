"""The scheduler's own row. Callers that write it must own `Lock.PLACEMENT`."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pcm.store import catalogue_edits, queue, queue_changes, recovery
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.placing import lanes, scheduler
from pcm.store.tables.upkeep import installation


class SchedulerState(NamedTuple):
    passes: int
    """How many passes have stored something."""
    rules: str
    """A digest of the catalogue and of the platforms, as far as they decide where jobs can run."""
    platforms: Mapping[str, tuple[str, str]]
    """For each platform, digests of whether it takes jobs and of which of its gates are closed."""
    reviewed_to: str
    """The last lane that the routine review has examined."""
    reviewed_at: datetime


class Situation(NamedTuple):
    """The scheduler's state, and all else that it needs to tell whether it has work."""

    catalogue_revision: str
    recovering: bool
    has_changes: bool
    has_due_lanes: bool
    first_lane: str | None
    """None if no job is queued."""
    state: SchedulerState | None


_SITUATION = sa.select(
    catalogue_edits.TOKENS,
    recovery.UNDERWAY,
    queue_changes.ANY,
    sa.exists().where(lanes.c.due_at <= NOW),
    queue.FIRST_LANE.scalar_subquery(),
    *(scheduler.c[name] for name in SchedulerState._fields),
).select_from(installation.outerjoin(scheduler, sa.true()))
_UPDATE = scheduler.update()


def situation(tx: Transaction) -> Situation:
    tokens, recovering, changes, due, first, *state = tx.run(_SITUATION, now=tx.now).one()
    stored = None if state[0] is None else SchedulerState(*state)
    return Situation(catalogue_edits.as_revision(tokens), recovering, changes, due, first, stored)


def save(tx: Transaction, old: SchedulerState | None, new: SchedulerState) -> None:
    if old is None:
        tx.run(scheduler.insert(), [{"id": 1, **new._asdict()}])
    elif changed := {k: v for k, v in new._asdict().items() if v != getattr(old, k)}:
        tx.run(_UPDATE, [changed])
