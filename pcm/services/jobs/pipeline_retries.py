"""Retries a pipeline from the steps that did not succeed. The others are not run again."""

from collections.abc import Mapping

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.pipelines import Pipeline, PipelineStep
from pcm.domain.states import JobState
from pcm.services.jobs import pipelines, restarting
from pcm.services.jobs.dependencies import fail_dependant
from pcm.services.shared import lookups, permissions
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import dependencies, groups
from pcm.store.database import Transaction


def retry(context: Context, pipeline_id: str, by: str, *, resume: bool = False) -> Pipeline:
    """Submit a copy of each step that failed or was stopped, and return the pipeline.

    With `resume`, the copy of a step that ran starts from its checkpoint.
    """
    permissions.require_jobs(context, Action.RERUN_JOBS, [pipeline_id])
    with changing(context) as changes:
        tx = changes.tx
        pipelines.require(tx, pipeline_id)
        latest = groups.latest_jobs(tx, pipeline_id)
        waiting = changes.open(
            job_id for job_id, state in latest.items() if state in (JobState.SAVED, JobState.QUEUED)
        )
        # The lock stops two simultaneous retries from both copying the same step.
        (pipeline,) = pipelines.view(tx, [pipelines.require(tx, pipeline_id, lock=True)])
        # The steps are in order, so a copy finds the copies of the steps that it depends on.
        for step in _steps_to_retry(tx, pipeline, waiting):
            (job,) = lookups.require_jobs(tx, [step.job_id])
            with pipelines.naming_step(step.name):
                restarting.add_copy(context, tx, job, by, resume=resume)
        changes.wake_ups.add(WakeUp(Duty.PLACE))
    return pipelines.get(context, pipeline_id)


def _steps_to_retry(
    tx: Transaction, pipeline: Pipeline, waiting: Mapping[str, Lifecycle]
) -> list[PipelineStep]:
    """Return the steps that did not succeed, and end and return those that now cannot.

    A worker passes a failure on to the steps that wait for it a moment later. A retry that came
    first, and left those steps out, would see them fail just after it.
    """
    unsuccessful: dict[str, JobState] = {}
    for step in pipeline.steps:
        if step.state is JobState.STOPPING:
            raise Refused(f"the step {step.name} is still stopping; retry when it has ended")
        if step.state.final and step.state is not JobState.SUCCEEDED:
            unsuccessful[step.job_id] = step.state
        elif step.job_id in waiting:
            awaited = dependencies.of_job(tx, step.job_id)
            if cause := next((each for each in awaited if each in unsuccessful), None):
                lifecycle = waiting[step.job_id]
                unsuccessful[step.job_id] = fail_dependant(lifecycle, cause, unsuccessful[cause])
    return [step for step in pipeline.steps if step.job_id in unsuccessful]
