"""Queries that treat sweeps and pipelines alike. Each is a *group*: an id that stands for jobs."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from pcm.domain.names import PIPELINE_PREFIX, SWEEP_PREFIX
from pcm.domain.states import JobState
from pcm.store import pipelines, sweeps
from pcm.store.database import Transaction
from pcm.store.tables.jobs import group_column, jobs

_WORST_FIRST = (JobState.FAILED, JobState.STOPPED, JobState.SUCCEEDED)


def is_group_id(column: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    return sa.or_(*(column.startswith(x, autoescape=True) for x in (SWEEP_PREFIX, PIPELINE_PREFIX)))


def lock(tx: Transaction, ids: Sequence[str]) -> None:
    """Lock the groups among these ids. A caller that also locks jobs must lock those first."""
    pipelines.get(tx, [each for each in ids if each.startswith(PIPELINE_PREFIX)], lock=True)
    sweeps.get(tx, [each for each in ids if each.startswith(SWEEP_PREFIX)], lock=True)


def latest_jobs(tx: Transaction, group_id: str) -> dict[str, JobState]:
    """Return the state of the latest job of each point or step, in order, by job id."""
    if group_id.startswith(SWEEP_PREFIX):
        return {point.job_id: point.state for point in sweeps.points(tx, group_id)}
    latest = {job.step: job for job in pipelines.jobs_of(tx, [group_id])[group_id]}
    return {job.job_id: job.state for job in latest.values()}


def has_ended(tx: Transaction, group_id: str) -> bool:
    """Return whether the group has no active job."""
    active = sa.exists().where(group_column(group_id) == group_id, jobs.c.ended_at.is_(None))
    return not tx.run(sa.select(active)).scalar()


def outcome(tx: Transaction, group_id: str) -> JobState | None:
    """Return the worst final state among the latest jobs, or None while any job is active."""
    if not has_ended(tx, group_id):
        return None
    states = latest_jobs(tx, group_id).values()
    # A retry may have committed since the first statement.
    return min(states, key=_WORST_FIRST.index) if all(each.final for each in states) else None
