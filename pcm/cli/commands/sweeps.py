"""`pcm sweep`: one document with a grid of parameters, run as many jobs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import documents, options, spreadsheet, worker_warnings
from pcm.cli.collection_wait import wait_for_collection
from pcm.cli.formatting import Column, format_count, format_metric
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.cli.references import resolves
from pcm.cli.submit_notes import print_notes
from pcm.domain.errors import InvalidInput, WaitTimeout

if TYPE_CHECKING:
    from pcm.domain.jobs.ranking import BestJob
    from pcm.domain.jobs.views import Job, Sweep

commands = typer.Typer(
    help="Run one job for each point of a grid of parameters.\n\n"
    "`pcm wait`, `stop`, `logs` and `events` also accept a sweep's id."
)

_SweepId = Annotated[str, typer.Argument(metavar="ID", help="A sweep's id, its start, or a name.")]

_IDENTITY: Sequence[Column["Job"]] = (
    Column("id", lambda job: job.id),
    Column("name", lambda job: job.name),
)
_OUTCOME: Sequence[Column["Job"]] = (
    Column("state", lambda job: job.state),
    Column("reason", lambda job: job.reason and job.reason.code),
    Column("message", lambda job: job.reason and job.reason.message),
    Column("platform", lambda job: " ".join(_platforms(job))),
    Column("exit_code", lambda job: job.attempts[-1].exit_code if job.attempts else None),
    Column(
        "started_at",
        lambda job: min(filter(None, (x.started_at for x in job.attempts)), default=None),
    ),
    Column("ended_at", lambda job: job.ended_at),
    Column("cost", lambda job: job.cost),
)


@commands.command()
def submit(
    ctx: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A job document with a `sweep` section, or - for standard input."
        ),
    ],
    param: documents.Params = None,
    env: documents.Env = None,
    platform: documents.Platforms = None,
    name: documents.Name = None,
) -> None:
    """Submit a job for each grid point, and print the sweep's id."""
    from pcm.files import read_sweep

    pcm, overrides = Invocation.of(ctx), documents.overrides(param, env, platform, name)
    sweep = pcm.client.submit_sweep(documents.prepared(pcm, read_sweep(file), overrides))
    pcm.output.result(sweep.to_json(), sweep.id)
    print_notes(pcm.output, sweep)
    worker_warnings.warn_if_work_unserved(pcm, sweep)


@commands.command()
@resolves("sweep_id", "sweep")
def status(ctx: typer.Context, sweep_id: _SweepId) -> None:
    """Show how many of a sweep's jobs are in each state."""
    pcm = Invocation.of(ctx)
    show(pcm.output, pcm.client.get_sweep(sweep_id))


@commands.command()
@resolves("sweep_id", "sweep")
def resume(ctx: typer.Context, sweep_id: _SweepId) -> None:
    """Resume a sweep that has paused after failures."""
    pcm = Invocation.of(ctx)
    show(pcm.output, pcm.client.resume_sweep(sweep_id))


@commands.command()
@resolves("sweep_id", "sweep")
def retry(ctx: typer.Context, sweep_id: _SweepId) -> None:
    """Queue a new job for each failed point, and resume the sweep."""
    pcm = Invocation.of(ctx)
    before, sweep = pcm.client.get_sweep(sweep_id), pcm.client.retry_sweep(sweep_id)
    show(pcm.output, sweep)
    pcm.output.note(f"queued {format_count(len(set(sweep.jobs) - set(before.jobs)), 'new job')}")


@commands.command()
@resolves("sweep_id", "sweep")
def export(ctx: typer.Context, sweep_id: _SweepId) -> None:
    """Print each point's parameters, outcome and metrics as CSV."""
    pcm = Invocation.of(ctx)
    jobs = pcm.client.get_many(pcm.client.get_sweep(sweep_id).jobs)
    if pcm.output.json:
        pcm.output.result([job.to_json() for job in jobs])
    else:
        params = map(_param_column, dict.fromkeys(name for job in jobs for name in job.params))
        columns = [*_IDENTITY, *params, *_OUTCOME]
        pcm.output.log(spreadsheet.as_csv(jobs, [*columns, *_metric_columns(jobs, columns)]))


@commands.command()
@resolves("sweep_id", "sweep")
def best(
    ctx: typer.Context,
    sweep_id: _SweepId,
    highest: Annotated[
        str | None, typer.Option("--max", metavar="NAME", help="The metric to be highest.")
    ] = None,
    lowest: Annotated[
        str | None, typer.Option("--min", metavar="NAME", help="The metric to be lowest.")
    ] = None,
    timeout: options.Timeout = "1m",
) -> None:
    """Print the id of the job with the best value of a metric.

    A job's metrics are the numbers in its $PCM_OUTPUT/metrics.json. Only ended jobs are compared.
    The command waits for their outputs to be collected, and after --timeout leaves out the rest.
    """
    pcm, seconds = Invocation.of(ctx), options.timeout_seconds(timeout)
    if (highest is None) == (lowest is None):
        raise InvalidInput("give either --max NAME or --min NAME")

    def ask(patience: float) -> "BestJob | WaitTimeout":
        try:
            return pcm.client.best_of_sweep(sweep_id, max=highest, min=lowest, timeout=patience)
        except WaitTimeout as error:
            return error

    def awaited(answer: "BestJob | WaitTimeout") -> str | None:
        is_waiting = isinstance(answer, WaitTimeout) or answer.collecting
        return "waiting for the jobs' outputs to be collected" if is_waiting else None

    found = wait_for_collection(pcm, ask(0), ask, awaited, seconds, None)
    if isinstance(found, WaitTimeout):
        raise found
    pcm.output.result(found.to_json(), found.job.id)
    _describe_best(pcm.output, found, "lowest" if highest is None else "highest")


def show(output: Output, sweep: "Sweep") -> None:
    output.details(
        sweep,
        [
            ("id", sweep.id),
            ("state", "ended" if sweep.ended else "paused" if sweep.paused else "active"),
            ("name", sweep.name),
            ("key", sweep.key),
            ("user", sweep.user),
            ("created", sweep.created_at),
            ("max parallel", sweep.max_parallel),
            ("jobs", len(sweep.jobs)),
            *sweep.counts.items(),
        ],
    )


def _describe_best(output: Output, found: "BestJob", extreme: str) -> None:
    job, value = found.job, f"{found.metric}={format_metric(found.value)}"
    params = " ".join(f"{name}={each}" for name, each in job.params.items())
    state = "" if job.state == "succeeded" else f"; its state is {job.state}"
    output.note(
        f"{value} is the {extreme} of {format_count(found.compared, 'job')}, with {params}{state}"
    )
    others = {
        "still active": found.active,
        "still being collected": found.collecting,
        "without that metric": found.lacking,
    }
    if left_out := [f"{format_count(n, 'job')} {why}" for why, n in others.items() if n]:
        output.note(f"not compared: {', '.join(left_out)}")


def _metric_columns(jobs: Sequence["Job"], others: Sequence[Column["Job"]]) -> list[Column["Job"]]:
    """Return a column for each metric, titled `metrics.NAME` if another column has the name."""

    def column(title: str, name: str) -> Column["Job"]:
        return Column(
            title, lambda x: format_metric(x.metrics[name]) if name in x.metrics else None
        )

    taken, columns = {each.title for each in others}, []
    for name in sorted({name for job in jobs for name in job.metrics}):
        title = name
        while title in taken:
            title = f"metrics.{title}"
        taken.add(title)
        columns.append(column(title, name))
    return columns


def _param_column(name: str) -> Column["Job"]:
    """Return a parameter's column, titled `params.NAME` if a fixed column has the same name."""
    column: Column[Job] = Column(name, lambda job: job.params.get(name))
    taken = any(each.title == name for each in (*_IDENTITY, *_OUTCOME))
    return replace(column, title=f"params.{name}") if taken else column


def _platforms(job: "Job") -> list[str]:
    """Return the platforms on which the replicas made their last attempts."""
    return sorted(set({each.replica: each.platform for each in job.attempts}.values()))
