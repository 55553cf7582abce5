"""Finds the jobs and sweeps that have a name, or whose ids have a given start."""

import sqlalchemy as sa

from pcm.domain.jobs.filters import JobFilter
from pcm.domain.jobs.references import Match
from pcm.store import job_search
from pcm.store.database import Transaction
from pcm.store.tables.jobs import jobs, sweeps
from pcm.store.tables.search import job_entries

# This sorts after every character that an id can have.
_PAST_EVERY_ID = "~"


def jobs_named(tx: Transaction, name: str, user: str, limit: int) -> list[Match]:
    """Return the user's newest jobs that have this name."""
    found = job_search.search(tx, JobFilter(user=user, name=name), None, None, limit)
    return [Match(job.created_at, job.id, job.state, job.user, job.org) for job in found]


def jobs_starting(tx: Transaction, start: str, user: str | None, limit: int | None) -> list[Match]:
    """Return jobs whose ids have this start: the user's, or with None everybody's."""
    entry = job_entries.c
    state = sa.select(jobs.c.state).where(jobs.c.seq == entry.seq).scalar_subquery()
    statement = sa.select(entry.created_at, entry.id, state, entry.user, entry.org).limit(limit)
    statement = statement.where(entry.id >= start, entry.id < start + _PAST_EVERY_ID)
    if user is not None:
        statement = statement.where(entry.user == user)
    return [Match(*row) for row in tx.run(statement.order_by(entry.id))]


def sweeps_named(tx: Transaction, name: str, user: str, limit: int) -> list[Match]:
    """Return the user's newest sweeps that have this name."""
    return _sweeps(tx, sweeps.c.name == name, user, limit)


def sweeps_starting(
    tx: Transaction, start: str, user: str | None, limit: int | None
) -> list[Match]:
    """Return sweeps whose ids have this start: the user's, or with None everybody's."""
    return _sweeps(tx, sweeps.c.id.startswith(start, autoescape=True), user, limit)


def _sweeps(
    tx: Transaction, condition: sa.ColumnElement[bool], user: str | None, limit: int | None
) -> list[Match]:
    if user is not None:
        condition &= sweeps.c.user == user
    own_jobs = jobs.c.sweep_id == sweeps.c.id
    is_active = sa.exists().where(own_jobs, jobs.c.ended_at.is_(None))
    state = sa.case((~is_active, "ended"), (sweeps.c.paused, "paused"), else_="active")
    org = sa.select(jobs.c.org).where(own_jobs).limit(1).scalar_subquery()
    statement = sa.select(sweeps.c.created_at, sweeps.c.id, state, sweeps.c.user, org)
    statement = statement.where(condition).order_by(sweeps.c.created_at.desc()).limit(limit)
    return [Match(*row) for row in tx.run(statement)]
