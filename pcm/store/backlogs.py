"""The kinds of row that wait for a duty. Every tick looks for them, so each needs an index."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from pcm.store import quotas, recovery, schedules
from pcm.store.attempts import AWAITS_FILES, CREATED, LIVE, UNSENT
from pcm.store.columns import UtcDateTime
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import attempts, dependencies, jobs, logs
from pcm.store.tables.notifications import events
from pcm.store.tables.platforms import duties, inquiries, platforms, poll_parts
from pcm.store.tables.transfers import collections, stagings

RECENTLY = timedelta(seconds=5)
"""How long an event counts as recent, and how often the tick records that it runs."""

_RECENTLY_BEGAN = sa.bindparam("recently", type_=UtcDateTime)
_ONE: sa.ColumnElement[int] = sa.literal_column("1")


@dataclass(frozen=True, eq=False)
class Backlog:
    """The rows of a table that meet a condition. The table has a `platform` column."""

    table: sa.Table
    condition: sa.ColumnElement[bool]

    def has_rows_on(self, platform: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
        # PostgreSQL may answer an EXISTS by reading the rows of all platforms into a hash table.
        # In this form it stops at the first row.
        found = sa.select(_ONE).where(self.table.c.platform == platform, self.condition)
        return found.correlate_except(self.table).limit(_ONE).scalar_subquery().is_not(None)


@dataclass(frozen=True, eq=False)
class Sign:
    """A cheap condition without which a control duty has no work. It may read the duty's row."""

    condition: sa.ColumnElement[bool]


UNSENT_ATTEMPTS = Backlog(attempts, UNSENT)
ATTEMPTS_TO_SUBMIT = Backlog(attempts, sa.and_(attempts.c.due_at <= NOW, ~CREATED, ~AWAITS_FILES))
ATTEMPTS_TO_STAGE = Backlog(attempts, sa.and_(attempts.c.due_at <= NOW, AWAITS_FILES))
FOLDERS_TO_COLLECT = Backlog(collections, collections.c.due_at <= NOW)
FILES_TO_DISCARD = Backlog(stagings, stagings.c.due_at <= NOW)
ATTEMPTS_TO_CHECK = Backlog(attempts, sa.and_(attempts.c.due_at <= NOW, CREATED))
ATTEMPTS_TO_POLL = Backlog(attempts, sa.and_(LIVE, CREATED))
PARTS_TO_POLL = Backlog(poll_parts, poll_parts.c.due_at <= NOW)
LOGS_TO_FETCH = Backlog(logs, logs.c.due_at <= NOW)
JOBS_TO_BACKFILL = Backlog(imported, imported.c.due_at <= NOW)
OPEN_INQUIRIES = Backlog(inquiries, inquiries.c.due_at <= NOW)


def _any(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return sa.exists().where(condition).correlate(None)


_PAUSE_IS_OVER = sa.or_(duties.c.due_at.is_(None), duties.c.due_at <= NOW)
_LAST_EVENT_AT = sa.select(events.c.at).order_by(events.c.id.desc()).limit(_ONE).scalar_subquery()
_HAS_UNSENT = UNSENT_ATTEMPTS.has_rows_on(platforms.c.name)
_MAY_BE_CLOSED = sa.or_(
    platforms.c.cordon.is_not(None),
    sa.and_(
        sa.or_(
            platforms.c.held_since.is_not(None),
            platforms.c.served_until.is_(None),
            platforms.c.served_until <= NOW,
        ),
        _HAS_UNSENT,
    ),
)
_WITH_UNSENT = sa.select(platforms.c.name).where(_HAS_UNSENT)

WORK_OF_THE_TICK = Sign(
    sa.or_(
        duties.c.done_at.is_(None),
        duties.c.done_at < _RECENTLY_BEGAN,
        _any(jobs.c.alarm_at <= NOW),
        _any(inquiries.c.expires_at <= NOW),
        recovery.UNDERWAY,
    )
)
JOBS_TO_TAKE_BACK = Sign(sa.or_(_any(attempts.c.move_at <= NOW), _any(_MAY_BE_CLOSED)))
BUDGETS_TO_CHECK = Sign(sa.and_(_PAUSE_IS_OVER, _any(LIVE), _any(quotas.STOPS_RUNNING_JOBS)))
SCHEDULES_TO_RUN = Sign(sa.or_(_any(schedules.IS_DUE), _any(schedules.PLANNED_BY_WRONG_CLOCK)))
DEPENDENCIES_TO_CHECK = Sign(
    sa.and_(
        _any(dependencies.c.after_id.is_not(None)),
        sa.or_(_PAUSE_IS_OVER, _LAST_EVENT_AT >= _RECENTLY_BEGAN),
    )
)


def times(tx: Transaction) -> dict[str, object]:
    """Return the parameters that these conditions take."""
    return {"now": tx.now, "recently": tx.now - RECENTLY, "far_ahead": schedules.far_ahead(tx)}


def platforms_with_unsent(tx: Transaction) -> list[str]:
    """Return the platforms that have an attempt which is waiting to be sent."""
    return list(tx.run(_WITH_UNSENT).scalars())
