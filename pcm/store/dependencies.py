"""Queries for the dependencies of jobs on other jobs and on sweeps."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from pcm.domain.names import SWEEP_PREFIX
from pcm.domain.states import JobState
from pcm.store import bulk, sweeps
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import dependencies, jobs


class Outcome(NamedTuple):
    """The job `job_id` waits for the job or sweep `after_id`, which has ended in `state`."""

    job_id: str
    after_id: str
    state: JobState


def add(tx: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    """Record dependencies, each given as (the waiting job, the job or sweep that it waits for)."""
    bulk.insert(tx, dependencies, [{"job_id": job, "after_id": after} for job, after in pairs])


def of_job(tx: Transaction, job_id: str) -> list[str]:
    """Return the sorted ids of the jobs and sweeps that this job still waits for."""
    statement = sa.select(dependencies.c.after_id).where(dependencies.c.job_id == job_id)
    return sorted(tx.run(statement).scalars())


def ended_outcomes(tx: Transaction, limit: int) -> list[Outcome]:
    """Return up to `limit` dependencies on jobs or sweeps that have ended."""
    awaited = tx.run(sa.select(dependencies.c.after_id).distinct()).scalars().all()
    if not awaited:
        return []
    ended = sa.select(jobs.c.id, jobs.c.state).where(jobs.c.ended_at.is_not(None))
    states = dict(tx.run(ended.where(among(jobs.c.id, awaited))).all())
    for each in awaited:
        if each.startswith(SWEEP_PREFIX) and (state := sweeps.outcome(tx, each)):
            states[each] = state
    statement = sa.select(dependencies).where(among(dependencies.c.after_id, list(states)))
    found = tx.run(statement.limit(limit)) if states else ()
    return [Outcome(row.job_id, row.after_id, states[row.after_id]) for row in found]


def remove_for_jobs(tx: Transaction, after_id: str, job_ids: Sequence[str]) -> list[str]:
    """Delete these jobs' dependencies on `after_id`, and return the jobs that still had one.

    Only one transaction can delete a row, so each outcome is applied once. The caller must have
    locked the jobs.
    """
    these = (dependencies.c.after_id == after_id, among(dependencies.c.job_id, job_ids))
    return list(
        tx.run(dependencies.delete().where(*these).returning(dependencies.c.job_id)).scalars()
    )


def remove_all_of_job(tx: Transaction, job_id: str) -> None:
    """Delete all of a job's dependencies."""
    tx.run(dependencies.delete().where(dependencies.c.job_id == job_id))
