"""Finds what a job's view leaves out: the jobs around it, and the state of its platforms."""

from dataclasses import dataclass, replace

from pcm.domain.identity.policy import Action
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.views import Job
from pcm.domain.reasons import Reason
from pcm.domain.transfers.outputs import Folder
from pcm.services.jobs.sources import SourceCheck
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.store import jobs, pipelines, platforms, restarts, sweeps
from pcm.store.database import Transaction

_MOST_RUNS = 10


@dataclass(frozen=True, kw_only=True)
class Related:
    replicas: int
    group_name: str | None
    """The name of the job's sweep or pipeline."""
    runs: list[JobRecord]
    """The latest few jobs in its chain of restarts, if it has one, the oldest first."""
    later_copy: JobRecord | None
    """The last job of that chain, unless that is this job."""
    outages: dict[str, Reason]
    """Why PCM is not calling a platform that has one of its active attempts, by platform."""
    can_resume: bool
    """Whether the job has ended, and a copy might start from its checkpoint."""


def of_job(context: Context, job: Job) -> Related:
    permissions.require_jobs(context, Action.READ_JOBS, [job.id])
    with context.db.read() as tx:
        (record,) = lookups.require_jobs(tx, [job.id])
        # A copy has the same user and organisation, so whoever may read one may read them all.
        origin = restarts.origin(tx, job.id)
        chain = [origin, *restarts.copies(tx, origin)][-_MOST_RUNS:]
        runs = sorted(jobs.get(tx, chain), key=lambda x: chain.index(x.id)) if chain[1:] else []
        return Related(
            replicas=record.replicas,
            group_name=_group_name(tx, record),
            runs=runs,
            later_copy=runs[-1] if runs and runs[-1].id != job.id else None,
            outages=_outages(context, tx, job),
            can_resume=job.state.final and not SourceCheck(tx).why_gone(record, Folder.CHECKPOINT),
        )


def _group_name(tx: Transaction, job: JobRecord) -> str | None:
    if job.sweep_id:
        return sweeps.get(tx, [job.sweep_id])[job.sweep_id].name
    if job.pipeline_id:
        return pipelines.get(tx, [job.pipeline_id])[job.pipeline_id].name
    return None


def _outages(context: Context, tx: Transaction, job: Job) -> dict[str, Reason]:
    if not (names := sorted({each.platform for each in job.attempts if not each.state.final})):
        return {}
    known = lookups.with_configured(platforms.in_brief(tx), context.config)
    return {
        name: replace(reason, message=permissions.conceal_text(context, tx, reason.message))
        for name in names
        if (reason := known[name].obstacle(tx.now))
    }
