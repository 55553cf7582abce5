"""The page of one pipeline."""

from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from fastapi import Response

from pcm.domain.billing.total_cost import TotalCost, total_cost
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.pipelines import PipelineStep
from pcm.domain.jobs.ranking import is_collecting
from pcm.domain.jobs.views import Job
from pcm.domain.reasons import Code
from pcm.domain.states import JobState
from pcm.server.console.page import page
from pcm.server.console.pages.job.actions import stop_group
from pcm.server.console.pages.job.overview import run_time
from pcm.server.console.pages.pipeline.graph import graph_of
from pcm.server.console.visit import Visit
from pcm.services.jobs import browsing


class Row(NamedTuple):
    step: PipelineStep
    job: Job
    after: list[PipelineStep]
    """The steps that it comes after, with those that have not succeeded first."""
    run_time: timedelta | None
    cost: TotalCost
    """This includes the jobs that retries have replaced."""


@page("GET /pipelines/{id}", Action.READ_JOBS)
def show(visit: Visit, id: str) -> Response:
    pipeline = visit.client.get_pipeline(id)
    steps = {step.name: step for step in pipeline.steps}
    ids = [each for step in pipeline.steps for each in (step.job_id, *step.earlier_jobs)]
    jobs = {job.id: job for job in visit.client.get_many(ids)}
    rows = [
        Row(
            step,
            jobs[step.job_id],
            sorted(map(steps.__getitem__, step.after), key=lambda x: x.state is JobState.SUCCEEDED),
            run_time(jobs[step.job_id]),
            total_cost([jobs[each].cost for each in (step.job_id, *step.earlier_jobs)]),
        )
        for step in pipeline.steps
    ]
    counts = Counter(step.state for step in pipeline.steps)
    unsuccessful = [x for x in rows if x.step.state in (JobState.FAILED, JobState.STOPPED)]
    in_use = {x.platform for row in rows for x in row.job.attempts if not x.state.final}
    obstacles = browsing.platform_obstacles(visit.context)
    return visit.render(
        "pipeline/index.html",
        pipeline=pipeline,
        rows=rows,
        is_live=not pipeline.ended or any(is_collecting(row.job) for row in rows),
        troubled={name: code for name, code in obstacles.items() if code and name in in_use},
        # All of a pipeline's jobs have the same user and organisation.
        any_job=rows[0].job,
        counts={state: counts[state] for state in JobState if counts[state]},
        ended=sum(count for state, count in counts.items() if state.final),
        cost=total_cost([job.cost for job in jobs.values()]),
        graph=graph_of(pipeline.steps),
        # The graph plays these down, so that the step that caused the failure stands out.
        skipped={row.step.name for row in unsuccessful if _was_skipped(row.job)},
        unsuccessful=len(unsuccessful),
        can_resume=any(each.remote_id for row in unsuccessful for each in row.job.attempts),
    )


@page("POST /pipelines/{id}/stop", Action.STOP_JOBS)
def stop(visit: Visit, id: str) -> Response:
    return stop_group(visit, visit.client.get_pipeline(id), visit.gettext("Stop this pipeline?"))


@page("POST /pipelines/{id}/retry", Action.RERUN_JOBS)
def retry(visit: Visit, id: str) -> Response:
    visit.once(lambda client: client.retry_pipeline(id, resume=visit.form.flag("resume")).id)
    return visit.done(visit.gettext("Each step that had not succeeded has a new job."))


def _was_skipped(job: Job) -> bool:
    return job.reason is not None and job.reason.code is Code.DEPENDENCY_FAILED
