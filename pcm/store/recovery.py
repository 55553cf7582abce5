"""The surveys that follow a restore, and what they found. Any survey's row holds all placing."""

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
    return bool(tx.run(_IS_UNDERWAY).scalar())


def every(tx: Transaction) -> dict[str, Survey]:
    statement = rows.select_records(surveys, Survey).order_by(surveys.c.platform)
    return {survey.platform: survey for survey in rows.fetch(tx, statement, Survey)}


def add(tx: Transaction, new: Iterable[Survey]) -> None:
    tx.run(tx.insert(surveys).on_conflict_do_nothing(), [vars(survey) for survey in new])


def save(tx: Transaction, survey: Survey) -> None:
    tx.run(surveys.update().filter_by(platform=survey.platform).values(vars(survey)))


def clear(tx: Transaction) -> None:
    tx.run(findings.delete())
    tx.run(surveys.delete())


def active_jobs(tx: Transaction, before: datetime) -> list[JobRecord]:
    statement = rows.select_records(jobs, JobRecord).where(_ACTIVE, jobs.c.created_at <= before)
    return rows.fetch(tx, statement, JobRecord)


def oldest_active(tx: Transaction) -> datetime | None:
    oldest: datetime | None = tx.run(
        sa.select(sa.func.min(jobs.c.created_at)).where(_ACTIVE)
    ).scalar()
    return oldest


def keep(tx: Transaction, platform: str, found: Sequence[RecoveredJob]) -> None:
    tx.run(findings.delete().filter_by(platform=platform))
    bulk.insert(tx, findings, [vars(each) for each in found])


def take(tx: Transaction, limit: int) -> dict[str, list[RecoveredJob]]:
    """Remove and return all that was found of some jobs."""
    ids = tx.run(sa.select(findings.c.job_id).distinct().limit(limit)).scalars().all()
    these = among(findings.c.job_id, ids)
    statement = rows.select_records(findings, RecoveredJob).where(these).order_by(findings.c.id)
    taken: dict[str, list[RecoveredJob]] = {}
    for finding in rows.fetch(tx, statement, RecoveredJob):
        taken.setdefault(finding.job_id, []).append(finding)
    tx.run(findings.delete().where(these))
    return taken
