"""Compares the jobs of a sweep by their metrics."""

from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.ranking import BestJob, best_of, is_collecting
from pcm.domain.jobs.sweep_points import Comparison, varied_parameters
from pcm.domain.transfers.outputs import Folder
from pcm.services.jobs import sweeps
from pcm.services.shared import permissions, queries
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.services.transfers import collections
from pcm.store import ownership, platforms, sweep_results

MOST_COLLECTED_AT_ONCE = 200
_JOBS_SAMPLED = 20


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


def compare(context: Context, sweep_id: str, metric: str | None) -> Comparison:
    """Return every point of a sweep with one metric, which by default is the first reported.

    A caller who may not read the sweep's outputs gets no metrics.
    """
    permissions.require_jobs(context, Action.READ_JOBS, [sweep_id])
    with context.db.read() as tx:
        record, owner = sweeps.require(tx, sweep_id), ownership.of(tx, [sweep_id])[sweep_id]
        sees_metrics = policy.allows_with_job(context.principal, Action.READ_OUTPUTS, owner)
        names = sweep_results.metric_names(tx, sweep_id, _JOBS_SAMPLED) if sees_metrics else []
        metric = (metric or names[0]) if names else None
        points = sweep_results.points(tx, sweep_id, metric)
        able = {
            name
            for name, platform in platforms.every(tx).items()
            if sees_metrics and not collections.why_not_collectable(platform, Folder.OUTPUT)
        }
        return Comparison(
            sweep=record,
            parameters=varied_parameters(sweep_results.grid(tx, sweep_id)),
            points=points,
            metric=metric,
            metric_names=names,
            uncollected=[each.job_id for each in points if each.uncollected_on in able],
            charged=sweep_results.charged(tx, sweep_id),
        )


def collect_metrics(context: Context, sweep_id: str) -> int:
    """Ask for the outputs of ended jobs that nobody has asked for, and return for how many."""
    permissions.require_jobs(context, Action.READ_OUTPUTS, [sweep_id])
    job_ids = compare(context, sweep_id, None).uncollected[:MOST_COLLECTED_AT_ONCE]
    for job_id in job_ids:
        collections.current(context, job_id)
    return len(job_ids)
