"""The kinds of row that wait for a platform's worker, and which platforms have any."""

from dataclasses import dataclass
from functools import cache

import sqlalchemy as sa

from pcm.store.attempts import CREATED, LIVE, UNSENT
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.catalogue import imported
from pcm.store.tables.jobs import attempts, logs
from pcm.store.tables.platforms import inquiries, platforms


@dataclass(frozen=True, eq=False)
class Backlog:
    """The rows of a table that meet a condition. The table has a `platform` column.

    Every tick evaluates the condition, so it needs a partial index.
    """

    table: sa.Table
    condition: sa.ColumnElement[bool]


UNSENT_ATTEMPTS = Backlog(attempts, UNSENT)
ATTEMPTS_TO_SUBMIT = Backlog(attempts, sa.and_(attempts.c.due_at <= NOW, ~CREATED))
ATTEMPTS_TO_CHECK = Backlog(attempts, sa.and_(attempts.c.due_at <= NOW, CREATED))
ATTEMPTS_TO_POLL = Backlog(attempts, sa.and_(LIVE, CREATED))
LOGS_TO_FETCH = Backlog(logs, logs.c.due_at <= NOW)
JOBS_TO_BACKFILL = Backlog(imported, imported.c.due_at <= NOW)
OPEN_INQUIRIES = Backlog(inquiries, inquiries.c.due_at <= NOW)


def by_platform(tx: Transaction, backlogs: tuple[Backlog, ...]) -> dict[str, set[Backlog]]:
    """Return, for every stored platform, those of these backlogs in which it has rows."""
    return {
        platform: {backlog for backlog, has_rows in zip(backlogs, found, strict=True) if has_rows}
        for platform, *found in tx.run(_statement(backlogs), now=tx.now)
    }


@cache
def _statement(backlogs: tuple[Backlog, ...]) -> sa.Executable:
    return sa.select(
        platforms.c.name,
        *(
            sa.exists().where(backlog.table.c.platform == platforms.c.name, backlog.condition)
            for backlog in backlogs
        ),
    )
