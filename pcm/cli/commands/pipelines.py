"""`pcm pipeline`: one document whose steps are jobs that depend on one another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options, worker_warnings
from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.cli.references import resolves
from pcm.domain.states import JobState

if TYPE_CHECKING:
    from pcm.domain.jobs.pipelines import Pipeline, PipelineStep

commands = typer.Typer(
    help="List, show and retry pipelines.\n\n"
    "`pcm run`, `submit` and `plan` accept a file with `steps`, and `pcm status`, `wait`, `stop`,"
    " `logs` and `events` accept a pipeline's id."
)

_PipelineId = Annotated[
    str, typer.Argument(metavar="ID", help="A pipeline's id, its start, or a name.")
]

_COLUMNS: Sequence[Column["Pipeline"]] = (
    Column("id", lambda pipeline: pipeline.id),
    Column("state", lambda pipeline: pipeline.state),
    Column("name", lambda pipeline: pipeline.name, wrap=True),
    Column("user", lambda pipeline: pipeline.user, wrap=True),
    Column("succeeded", lambda pipeline: _progress(pipeline.steps)),
    Column("created", lambda pipeline: pipeline.created_at),
)


@options.list_command(commands)
def list_pipelines(
    ctx: typer.Context,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Only this user's.")] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Only those with this name.")
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """List pipelines, the newest first."""
    pcm = Invocation.of(ctx)
    found = pcm.client.pipelines(user=user, name=name, limit=limit or None)
    pcm.output.table(found, _COLUMNS, empty="no pipelines")
    options.note_limit(pcm.output, len(found), limit)


@commands.command()
@resolves("pipeline_id", "pipeline")
def status(ctx: typer.Context, pipeline_id: _PipelineId) -> None:
    """Show a pipeline, with the job and the state of each step."""
    pcm = Invocation.of(ctx)
    show(pcm, pcm.client.get_pipeline(pipeline_id))


@commands.command()
@resolves("pipeline_id", "pipeline")
def retry(
    ctx: typer.Context,
    pipeline_id: _PipelineId,
    resume: Annotated[
        bool, typer.Option("--resume", help="Start each step that ran from its checkpoint.")
    ] = False,
) -> None:
    """Restart the steps that failed or were stopped.

    Steps that succeeded are not run again.
    """
    pcm = Invocation.of(ctx)
    before = pcm.client.get_pipeline(pipeline_id)
    pipeline = pcm.client.retry_pipeline(pipeline_id, resume=resume)
    show(pcm, pipeline)
    pcm.output.note(f"queued {format_count(len(set(pipeline.jobs) - set(before.jobs)), 'new job')}")
    worker_warnings.warn_if_work_unserved(pcm, pipeline)


def show(pcm: Invocation, pipeline: "Pipeline") -> None:
    jobs = [] if pcm.output.json else pcm.client.get_many(pipeline.jobs)
    reasons = {job.id: job.reason and job.reason.message for job in jobs}
    pcm.output.details(
        pipeline,
        [
            ("id", pipeline.id),
            ("state", pipeline.state),
            ("name", pipeline.name),
            ("key", pipeline.key),
            ("user", pipeline.user),
            ("org", pipeline.org),
            ("created", pipeline.created_at),
            ("ended", pipeline.ended_at),
        ],
    )
    columns: Sequence[Column[PipelineStep]] = (
        Column("step", lambda step: step.name),
        Column("job", lambda step: step.job_id),
        Column("state", lambda step: step.state),
        Column("after", lambda step: ",".join(step.after), wrap=True),
        Column("reason", lambda step: reasons[step.job_id], wrap=True),
    )
    pcm.output.section("step", pipeline.steps, columns)


def _progress(steps: Sequence["PipelineStep"]) -> str:
    return f"{sum(step.state is JobState.SUCCEEDED for step in steps)}/{len(steps)}"
