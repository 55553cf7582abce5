"""Queries for the surveys that follow a restore, and for the remote jobs that they find.

Work is suspended while any survey row exists. Callers take `Lock.PLACEMENT` before they change
surveys or findings.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

import sqlalchemy as sa

from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.recovery import RecoveredJob, Survey
from pcm.store import bulk, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs
from pcm.store.tables.upkeep import findings, surveys

UNDERWAY = sa.exists().select_from(surveys)
_IS_UNDERWAY = sa.select(UNDERWAY)
_ACTIVE = jobs.c.ended_at.is_(None)


def underway(tx: Transaction) -> bool:
    """Return whether a recovery is under way, and so whether work is suspended."""
    return bool(tx.run(_IS_UNDERWAY).scalar())


def every(tx: Transaction) -> dict[str, Survey]:
    """Return all surveys by platform, in name order."""
    statement = rows.select_records(surveys, Survey).order_by(surveys.c.platform)
    return {survey.platform: survey for survey in rows.fetch(tx, statement, Survey)}


def add(tx: Transaction, new: Iterable[Survey]) -> None:
    """Insert surveys for the platforms that have none yet."""
    tx.run(tx.insert(surveys).on_conflict_do_nothing(), [vars(survey) for survey in new])


def save(tx: Transaction, survey: Survey) -> None:
    """Overwrite a platform's survey."""
    tx.run(surveys.update().filter_by(platform=survey.platform).values(vars(survey)))


def clear(tx: Transaction) -> None:
    """Delete all surveys and findings, which lets work resume."""
    tx.run(findings.delete())
    tx.run(surveys.delete())


def active_jobs(tx: Transaction, before: datetime) -> list[JobRecord]:
    """Return the jobs that have not ended and were created no later than `before`."""
    statement = rows.select_records(jobs, JobRecord).where(_ACTIVE, jobs.c.created_at <= before)
    return rows.fetch(tx, statement, JobRecord)


def oldest_active(tx: Transaction) -> datetime | None:
    """Return when the oldest active job was created, or None if no job is active."""
    oldest: datetime | None = tx.run(
        sa.select(sa.func.min(jobs.c.created_at)).where(_ACTIVE)
    ).scalar()
    return oldest


def replace_findings(tx: Transaction, platform: str, found: Sequence[RecoveredJob]) -> None:
    """Replace a platform's findings with these."""
    tx.run(findings.delete().filter_by(platform=platform))
    bulk.insert(tx, findings, [vars(each) for each in found])


def pop_findings(tx: Transaction, limit: int) -> dict[str, list[RecoveredJob]]:
    """Delete and return all the findings for up to `limit` jobs, by job id."""
    ids = tx.run(sa.select(findings.c.job_id).distinct().limit(limit)).scalars().all()
    these = among(findings.c.job_id, ids)
    statement = rows.select_records(findings, RecoveredJob).where(these).order_by(findings.c.id)
    taken: dict[str, list[RecoveredJob]] = {}
    for finding in rows.fetch(tx, statement, RecoveredJob):
        taken.setdefault(finding.job_id, []).append(finding)
    tx.run(findings.delete().where(these))
    return taken
