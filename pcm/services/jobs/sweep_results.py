"""Compares the jobs of a sweep by their metrics."""

from pcm.domain.identity.policy import Action
from pcm.domain.jobs.ranking import BestJob, best_of, is_collecting
from pcm.services.jobs import sweeps
from pcm.services.shared import permissions, queries
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.services.transfers import collections


def best(
    context: Context, sweep_id: str, metric: str, *, highest: bool, timeout: float | None
) -> Waiting[BestJob]:
    """Return the best job, once the ended jobs' outputs are collected or the time is up."""
    permissions.require_jobs(context, Action.READ_OUTPUTS, [sweep_id])
    jobs = {job.id: job for job in queries.get_jobs(context, sweeps.get(context, sweep_id).jobs)}
    # Metrics come with the outputs, and some platforms' outputs are collected only on request.
    unasked = [x.id for x in jobs.values() if x.state.final and x.attempts and x.outputs is None]
    for job_id in unasked:
        collections.current(context, job_id)
    awaited = [*unasked, *(job.id for job in jobs.values() if is_collecting(job))]
    for pause in pauses(timeout):
        if not awaited:
            break
        yield pause
        jobs |= {job.id: job for job in queries.get_jobs(context, awaited)}
        awaited = [job_id for job_id in awaited if is_collecting(jobs[job_id])]
    return best_of(sweep_id, list(jobs.values()), metric, highest=highest)
