"""Queries for the dependencies of jobs on other jobs, and on groups: sweeps and pipelines."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.states import JobState
from pcm.store import bulk, duties, events, groups
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import dependencies, jobs
from pcm.store.tables.notifications import events as event_rows


class Dependency(NamedTuple):
    """The job `job_id` waits for the job or group `after_id`."""

    after_id: str
    job_id: str


def _select_outcomes(*conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """Select the awaited jobs that have ended, with their states, and every awaited group."""
    awaited = sa.select(dependencies.c.after_id).where(*conditions).distinct().subquery()
    # This is no join, because the planner could answer a join by reading every job ever run.
    ended = sa.select(jobs.c.state).where(
        jobs.c.id == awaited.c.after_id, jobs.c.ended_at.is_not(None)
    )
    state = ended.scalar_subquery()
    is_group = groups.is_group_id(awaited.c.after_id)
    return sa.select(awaited.c.after_id, state).where(sa.or_(is_group, state.is_not(None)))


def _select_downstream(*, postgres: bool) -> sa.Select[Any]:
    limit = sa.bindparam("limit", type_=sa.Integer)
    direct = sa.select(dependencies).where(among(dependencies.c.after_id))
    found = direct.cte("downstream", recursive=True)
    further = sa.select(dependencies).where(dependencies.c.after_id == found.c.job_id)
    if postgres:
        # Given a plain join, PostgreSQL may read the whole table for each link of a chain.
        probe = further.correlate(found).limit(limit).lateral()
        further = sa.select(probe).select_from(found.join(probe, sa.true()))
    return sa.select(found.union(further)).limit(limit)


_ALL_OUTCOMES = _select_outcomes()
_SOME_OUTCOMES = _select_outcomes(among(dependencies.c.after_id))
_DOWNSTREAM = {postgres: _select_downstream(postgres=postgres) for postgres in (False, True)}
_ON = sa.select(dependencies).where(among(dependencies.c.after_id))
_COUNT = sa.select(sa.func.count()).select_from(dependencies)
_ENDS_AFTER_EVENT = sa.select(
    event_rows.c.job_id,
    sa.select(sa.func.coalesce(jobs.c.sweep_id, jobs.c.pipeline_id))
    .where(jobs.c.id == event_rows.c.job_id)
    .scalar_subquery(),
).where(
    event_rows.c.id > sa.bindparam("event_id"),
    sa.or_(*(event_rows.c.state == state for state in JobState if state.final)),
)
_REMOVE = (
    dependencies.delete()
    .where(dependencies.c.after_id == sa.bindparam("after"), among(dependencies.c.job_id))
    .returning(dependencies.c.job_id)
)


def add(tx: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    """Record dependencies, each given as (the waiting job, the job or group that it waits for).

    If one is on something that has ended already, no new event will lead to it. So this asks for a
    look at every dependency.
    """
    new = [{"job_id": job, "after_id": after} for job, after in pairs]
    bulk.insert(tx, dependencies, new)
    if ended_among(tx, list({each["after_id"] for each in new})):
        duties.make_due_unless_locked(tx, WakeUp(Duty.DEPENDENCIES))


def of_job(tx: Transaction, job_id: str) -> list[str]:
    """Return the sorted ids of the jobs and groups that this job still waits for."""
    statement = sa.select(dependencies.c.after_id).where(dependencies.c.job_id == job_id)
    return sorted(tx.run(statement).scalars())


def count(tx: Transaction) -> int:
    return int(tx.run(_COUNT).scalar_one())


def all_ended(tx: Transaction) -> dict[str, JobState]:
    """Return the final state of each job or group that has ended and still has a dependant."""
    return _with_groups_outcomes(tx, tx.run(_ALL_OUTCOMES).all())


def ended_among(tx: Transaction, ids: Sequence[str]) -> dict[str, JobState]:
    """Return the part of `all_ended` that is about these jobs and groups."""
    return _with_groups_outcomes(tx, tx.run(_SOME_OUTCOMES, among=ids).all()) if ids else {}


def ended_since(tx: Transaction, moment: datetime) -> dict[str, JobState]:
    """Return the part of `all_ended` that the events since this time point to."""
    ends = tx.run(_ENDS_AFTER_EVENT, event_id=events.last_before(tx, moment))
    return ended_among(tx, list({each for job_and_group in ends for each in job_and_group if each}))


def on(tx: Transaction, after_ids: Sequence[str]) -> list[Dependency]:
    """Return the dependencies on these jobs and groups."""
    return [Dependency(*row) for row in tx.run(_ON, among=after_ids)]


def downstream_of(tx: Transaction, job_ids: Sequence[str], limit: int) -> list[Dependency]:
    """Return up to `limit` dependencies: on these jobs, then on their dependants, and so on."""
    found = tx.run(_DOWNSTREAM[tx.postgres], among=job_ids, limit=limit)
    return [Dependency(*row) for row in found]


def remove_for_jobs(tx: Transaction, after_id: str, job_ids: Sequence[str]) -> list[str]:
    """Delete these jobs' dependencies on `after_id`, and return the jobs that still had one.

    Only one transaction can delete a row, so each outcome is applied once. The caller must have
    locked the jobs.
    """
    return list(tx.run(_REMOVE, after=after_id, among=job_ids).scalars())


def remove_all_of_job(tx: Transaction, job_id: str) -> None:
    """Delete all of a job's dependencies."""
    tx.run(dependencies.delete().where(dependencies.c.job_id == job_id))


def _with_groups_outcomes(
    tx: Transaction, found: Iterable[tuple[str, JobState | None]]
) -> dict[str, JobState]:
    outcomes = ((after_id, state or groups.outcome(tx, after_id)) for after_id, state in found)
    return {after_id: state for after_id, state in outcomes if state}
