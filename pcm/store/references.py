"""Finds the jobs, sweeps and pipelines that have a name, or whose ids have a given start."""

import sqlalchemy as sa

from pcm.domain.jobs.filters import JobFilter
from pcm.domain.jobs.references import Match
from pcm.domain.names import Noun, noun_of
from pcm.store import job_search
from pcm.store.database import Transaction
from pcm.store.tables.jobs import jobs, sweeps
from pcm.store.tables.pipelines import pipelines
from pcm.store.tables.search import job_entries

# This sorts after every character that an id can have.
_PAST_EVERY_ID = "~"
_GROUPS = {"sweep": sweeps, "pipeline": pipelines}


def jobs_named(tx: Transaction, name: str, user: str, limit: int) -> list[Match]:
    """Return the user's newest jobs that have this name."""
    found, _ = job_search.search(tx, JobFilter(user=user, name=name), None, None, limit)
    return [Match(job.created_at, job.id, job.state, job.user, job.org) for job in found]


def groups_named(tx: Transaction, noun: Noun, name: str, user: str, limit: int) -> list[Match]:
    """Return the user's newest sweeps, or pipelines, that have this name."""
    return _groups(tx, noun, _GROUPS[noun].c.name == name, user, limit)


def starting(tx: Transaction, start: str, user: str | None, limit: int | None) -> list[Match]:
    """Return whatever has an id with this start: the user's, or with None everybody's."""
    if (noun := noun_of(start)) == "job":
        return _jobs_starting(tx, start, user, limit)
    return _groups(tx, noun, _GROUPS[noun].c.id.startswith(start, autoescape=True), user, limit)


def _jobs_starting(tx: Transaction, start: str, user: str | None, limit: int | None) -> list[Match]:
    entry = job_entries.c
    state = sa.select(jobs.c.state).where(jobs.c.seq == entry.seq).scalar_subquery()
    statement = sa.select(entry.created_at, entry.id, state, entry.user, entry.org).limit(limit)
    statement = statement.where(entry.id >= start, entry.id < start + _PAST_EVERY_ID)
    if user is not None:
        statement = statement.where(entry.user == user)
    return [Match(*row) for row in tx.run(statement.order_by(entry.id))]


def _groups(
    tx: Transaction,
    noun: Noun,
    condition: sa.ColumnElement[bool],
    user: str | None,
    limit: int | None,
) -> list[Match]:
    table = _GROUPS[noun]
    if user is not None:
        condition &= table.c.user == user
    own_jobs = jobs.c[f"{noun}_id"] == table.c.id
    is_active = sa.exists().where(own_jobs, jobs.c.ended_at.is_(None))
    is_paused = sweeps.c.paused if table is sweeps else sa.false()
    state = sa.case((~is_active, "ended"), (is_paused, "paused"), else_="active")
    org = sa.select(jobs.c.org).where(own_jobs).limit(1).scalar_subquery()
    statement = sa.select(table.c.created_at, table.c.id, state, table.c.user, org)
    statement = statement.where(condition).order_by(table.c.created_at.desc()).limit(limit)
    return [Match(*row) for row in tx.run(statement)]
