"""The commands that submit, show, wait for and control jobs that are named."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pcm.cli import documents, options, worker_warnings
from pcm.cli.commands import pipelines, sweeps
from pcm.cli.errors import Status
from pcm.cli.formatting import format_metric
from pcm.cli.invocation import Invocation
from pcm.cli.job_table import COLUMNS, names_several_jobs, show
from pcm.cli.job_text import describe_attempt, describe_outputs
from pcm.cli.output import Output
from pcm.cli.references import resolves
from pcm.cli.submit_notes import print_notes
from pcm.domain.reasons import Code
from pcm.domain.states import JobState

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

commands = typer.Typer()


@commands.command()
def submit(
    ctx: typer.Context,
    file: options.JobFile,
    param: documents.Params = None,
    env: documents.Env = None,
    platform: documents.Platforms = None,
    name: documents.Name = None,
) -> None:
    """Submit a job or a pipeline, and print its id."""
    from pcm.files import read_runnable

    pcm, overrides = Invocation.of(ctx), documents.overrides(param, env, platform, name)
    document = documents.prepared(pcm, read_runnable(file, sweeps=False), overrides)
    accepted = documents.submit(pcm, document)
    pcm.output.result(accepted.to_json(), accepted.id)
    print_notes(pcm.output, accepted)
    worker_warnings.warn_if_work_unserved(pcm, accepted)


@commands.command()
@resolves("job_id", "job")
def release(
    ctx: typer.Context,
    job_id: options.JobId,
    data: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A data service's report of where the job's data is, or - for standard input.",
        ),
    ] = None,
) -> None:
    """Run a job that was saved with `hold: true`.

    Repeating the same release does nothing.
    """
    from pcm.files import read_release

    pcm = Invocation.of(ctx)
    job = pcm.client.release(job_id, None if data is None else read_release(data))
    pcm.output.row(job, COLUMNS)
    worker_warnings.warn_if_jobs_unserved(pcm, [job])


@commands.command()
@resolves("job_id")
def status(ctx: typer.Context, job_id: options.JobOrSweep) -> None:
    """Show a job and its attempts, a sweep, or a pipeline."""
    pcm = Invocation.of(ctx)
    if options.noun(job_id) == "sweep":
        sweeps.show(pcm.output, pcm.client.get_sweep(job_id))
        return
    if options.noun(job_id) == "pipeline":
        pipelines.show(pcm, pcm.client.get_pipeline(job_id))
        return
    job = pcm.client.get(job_id)
    types = {each.name: each.type for each in pcm.client.platforms()} if job.attempts else {}
    pcm.output.details(
        job,
        [
            ("id", job.id),
            ("state", job.state),
            ("reason", job.reason and job.reason.message),
            ("name", job.name),
            ("key", job.key),
            ("user", job.user),
            ("org", job.org),
            ("sweep", job.sweep_id),
            *([("pipeline", job.pipeline_id), ("step", job.step)] if job.pipeline_id else []),
            *([("prioritized", True)] if job.prioritized else []),
            ("kind", job.kind),
            ("endpoint", job.endpoint),
            ("created", job.created_at),
            ("ended", job.ended_at),
            ("cost", job.cost),
            *(("param", f"{name}={value}") for name, value in job.params.items()),
            *(("attempt", describe_attempt(x, types.get(x.platform))) for x in job.attempts),
            *(("label", f"{name}={value}") for name, value in job.labels.items()),
            *([("outputs", describe_outputs(job.outputs))] if job.outputs else []),
            *(("metric", f"{name}={format_metric(x)}") for name, x in job.metrics.items()),
        ],
    )


@commands.command()
@resolves("job_ids")
def wait(
    ctx: typer.Context,
    job_ids: options.JobIds,
    timeout: options.Timeout = None,
    until: Annotated[
        Literal["ended", "ready"],
        typer.Option(
            help="What to wait for. A job is ready when it is running and, if it is a"
            " service or a notebook, has its endpoint."
        ),
    ] = "ended",
) -> Status:
    """Wait for jobs to end.

    The exit status is 0 if every job succeeded or is ready, 3 on a timeout, and otherwise 1.
    """
    pcm, seconds = Invocation.of(ctx), options.timeout_seconds(timeout)
    worker_warnings.warn_if_jobs_unserved(pcm, pcm.client.get_many(job_ids))
    with _progress_display(pcm.output, bar=names_several_jobs(job_ids)) as watch:
        jobs = pcm.client.wait_many(job_ids, seconds, until, watch=watch)
    show(pcm.output, job_ids, jobs)
    return outcome(jobs)


@commands.command()
@resolves("job_id", "job")
def restart(
    ctx: typer.Context,
    job_id: options.JobId,
    key: Annotated[
        str | None,
        typer.Option(
            "--key",
            metavar="KEY",
            help="A key for the copy. Repeating a key returns the same copy.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Start the copy from the job's checkpoint.")
    ] = False,
) -> None:
    """Submit a fresh copy of an ended job, and print its id.

    If an earlier copy is still active, its id is printed instead, unless --key gives a new key.
    """
    pcm = Invocation.of(ctx)
    job = pcm.client.restart(job_id, key=key, resume=resume)
    pcm.output.result(job.to_json(), job.id)
    if resume and not (job.document or {}).get("resume"):
        pcm.output.note(
            f"{job.id} starts from no checkpoint: either {job_id} never ran, or this is an"
            " earlier copy that was made without --resume"
        )
    worker_warnings.warn_if_jobs_unserved(pcm, [job])


@commands.command("open")
@resolves("job_id", "job")
def open_job(ctx: typer.Context, job_id: options.JobId, timeout: options.Timeout = "30s") -> None:
    """Print the address of a running service or notebook.

    A notebook's address includes its token, so anyone who has it can run code there.
    """
    pcm = Invocation.of(ctx)
    address = pcm.client.address(job_id, timeout=options.timeout_seconds(timeout))
    pcm.output.result({"url": address}, address)


@commands.command()
@resolves("job_ids")
def prioritize(
    ctx: typer.Context,
    job_ids: options.JobIds,
    reason: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Why, for the audit trail. Required unless with --undo."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Give them their usual turn again.")] = False,
) -> None:
    """Put waiting jobs ahead of everyone's.

    Quotas and platforms' limits still hold, and no running job is stopped.
    """
    pcm = Invocation.of(ctx)
    show(pcm.output, job_ids, pcm.client.prioritize(job_ids, reason=reason, undo=undo))


@commands.command()
@resolves("job_id", "job")
def abandon(
    ctx: typer.Context,
    job_id: options.JobId,
    reason: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Why, for the job's events and the audit trail."),
    ] = None,
) -> None:
    """Mark a job as failed without waiting for its platform.

    Use this when the platform is gone for good. If it is not, the job may still be running there.
    """
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.abandon(job_id, reason=reason), COLUMNS)


def outcome(jobs: Sequence["Job"]) -> Status:
    """Return the exit status: 0 if every job has succeeded or is ready, and otherwise 1."""
    all_good = all(job.state is JobState.SUCCEEDED or job.ready for job in jobs)
    return Status.DONE if all_good else Status.FAILED


@contextmanager
def _progress_display(output: Output, *, bar: bool) -> Iterator[Callable[[Sequence["Job"]], None]]:
    """Yield a callback that shows the jobs' progress on a terminal.

    A paused sweep needs a person to resume it, so the pause is reported even without a terminal.
    """
    reported_pauses: set[str] = set()
    with ExitStack() as stack:
        update_bar = stack.enter_context(output.bar()) if bar else None
        update_spinner = None if bar else stack.enter_context(output.progress("waiting"))

        def watch(jobs: Sequence["Job"]) -> None:
            nonlocal reported_pauses
            reasons = (job.reason for job in jobs if job.reason)
            pauses = {each.message for each in reasons if each.code is Code.SWEEP_PAUSED}
            for message in sorted(pauses - reported_pauses):
                output.note(message)
            reported_pauses = pauses
            if update_bar:
                update_bar(sum(job.state.final for job in jobs), len(jobs), _summarise_states(jobs))
            if update_spinner:
                update_spinner(_summarise_states(jobs))

        yield watch


def _summarise_states(jobs: Sequence["Job"]) -> str:
    """Return the count of jobs in each state, and the first reason that an active job has."""
    states = ", ".join(f"{n} {state}" for state, n in Counter(job.state for job in jobs).items())
    reasons = (job.reason.message for job in jobs if job.reason and not job.state.final)
    return ": ".join(filter(None, (states, next(reasons, None))))
