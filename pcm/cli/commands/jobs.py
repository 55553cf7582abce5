"""Submitting, showing and steering jobs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pcm.cli import options, worker_warnings
from pcm.cli.cells import Column, cell
from pcm.cli.commands import sweeps
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.domain.reasons import Code
from pcm.domain.states import JobState

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Attempt, Job

commands = typer.Typer()

COLUMNS: Sequence[Column["Job"]] = (
    Column("id", lambda job: job.id),
    Column("state", lambda job: job.state),
    Column("name", lambda job: job.name, wrap=True),
    Column("user", lambda job: job.user, wrap=True),
    Column("platform", lambda job: ",".join(dict.fromkeys(a.platform for a in job.attempts))),
    Column("created", lambda job: job.created_at),
    Column("reason", lambda job: job.reason and job.reason.message, wrap=True),
    Column("endpoint", lambda job: job.endpoint, wrap=True),
)


@commands.command()
def submit(ctx: typer.Context, file: options.JobFile) -> None:
    """Submit a job, and print its id."""
    pcm = Invocation.of(ctx)
    job = pcm.client.submit(options.document(file))
    pcm.output.result(job.to_json(), job.id)
    worker_warnings.warn_if_stranded(pcm, [job])


@commands.command()
def release(
    ctx: typer.Context,
    job_id: options.JobId,
    data: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A data service's results, or - for standard input."),
    ] = None,
) -> None:
    """Run a saved job. Repeating the same release does nothing."""
    from pcm.files import read_release

    pcm = Invocation.of(ctx)
    job = pcm.client.release(job_id, None if data is None else read_release(data))
    pcm.output.row(job, COLUMNS)
    worker_warnings.warn_if_stranded(pcm, [job])


@commands.command()
def status(ctx: typer.Context, job_id: options.JobOrSweep) -> None:
    """Show a job and its attempts, or a sweep."""
    pcm = Invocation.of(ctx)
    if options.is_sweep(job_id):
        sweeps.show(pcm.output, pcm.client.get_sweep(job_id))
        return
    job = pcm.client.get(job_id)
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
            ("kind", job.kind),
            ("endpoint", job.endpoint),
            ("created", job.created_at),
            ("ended", job.ended_at),
            ("cost", job.cost),
            *(("param", f"{name}={value}") for name, value in job.params.items()),
            *(("attempt", _describe(attempt)) for attempt in job.attempts),
        ],
    )


@commands.command("list")
def list_jobs(
    ctx: typer.Context,
    state: Annotated[
        list[str] | None,
        typer.Option("--state", metavar="STATE", help="Only in this state. Repeatable."),
    ] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Only this user's.")] = None,
    platform: options.OnPlatform = None,
    limit: options.Limit = 100,
) -> None:
    """List jobs, the newest first."""
    pcm = Invocation.of(ctx)
    jobs = pcm.client.list(state=state, user=user, platform=platform, limit=limit or None)
    pcm.output.table(jobs, COLUMNS, empty="no jobs")
    options.note_limit(pcm.output, len(jobs), limit)


@commands.command()
def wait(
    ctx: typer.Context,
    job_ids: options.JobIds,
    timeout: options.Timeout = None,
    until: Annotated[
        Literal["ended", "ready"],
        typer.Option(help="Ready means running, with its endpoint if it has one."),
    ] = "ended",
) -> Status:
    """Wait for jobs, and exit by their outcome."""
    pcm, seconds = Invocation.of(ctx), options.seconds(timeout)
    worker_warnings.warn_if_stranded(pcm, pcm.client.get_many(job_ids))
    with _watching(pcm.output, bar=_several(job_ids)) as watch:
        jobs = pcm.client.wait_many(job_ids, seconds, until, watch=watch)
    _show(pcm.output, job_ids, jobs)
    return outcome(jobs)


@commands.command()
def stop(ctx: typer.Context, job_ids: options.JobIds) -> None:
    """Ask for jobs to be stopped.

    Each is `stopping` until its platform confirms, which `pcm wait` waits for.
    """
    pcm = Invocation.of(ctx)
    jobs = pcm.client.stop_many(job_ids)
    _show(pcm.output, job_ids, jobs)
    worker_warnings.warn_if_stranded(pcm, jobs)


@commands.command()
def restart(
    ctx: typer.Context,
    job_id: options.JobId,
    key: Annotated[
        str | None,
        typer.Option("--key", metavar="KEY", help="The copy's key: the same key, the same copy."),
    ] = None,
) -> None:
    """Submit a fresh copy of an ended job, and print its id.

    While a copy is active, that one's id is printed and no other is made.
    """
    pcm = Invocation.of(ctx)
    job = pcm.client.restart(job_id, key=key)
    pcm.output.result(job.to_json(), job.id)
    worker_warnings.warn_if_stranded(pcm, [job])


@commands.command("open")
def open_job(ctx: typer.Context, job_id: options.JobId, timeout: options.Timeout = "30s") -> None:
    """Print a service's address, or a notebook's with its token."""
    pcm = Invocation.of(ctx)
    address = pcm.client.address(job_id, timeout=options.seconds(timeout))
    pcm.output.result({"url": address}, address)


@commands.command()
def abandon(
    ctx: typer.Context,
    job_id: options.JobId,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="For the record.")] = None,
) -> None:
    """Fail a job without its platform's word.

    For a platform that is gone for good. If it is not, the job may still be running there.
    """
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.abandon(job_id, reason=reason), COLUMNS)


def outcome(jobs: Sequence["Job"]) -> Status:
    well = all(job.state is JobState.SUCCEEDED or job.ready for job in jobs)
    return Status.DONE if well else Status.FAILED


def _several(ids: Sequence[str]) -> bool:
    return len(set(ids)) > 1 or options.is_sweep(ids[0])


def _show(output: Output, ids: Sequence[str], jobs: Sequence["Job"]) -> None:
    if _several(ids):
        output.table(jobs, COLUMNS)
    else:
        output.row(jobs[0], COLUMNS)


@contextmanager
def _watching(output: Output, *, bar: bool) -> Iterator[Callable[[Sequence["Job"]], None]]:
    """Shows progress on a terminal. A pause needs a person, so a pipe is told of it too."""
    told: set[str] = set()
    with ExitStack() as stack:
        draw = stack.enter_context(output.bar()) if bar else None
        spin = None if bar else stack.enter_context(output.progress("waiting"))

        def watch(jobs: Sequence["Job"]) -> None:
            nonlocal told
            reasons = (job.reason for job in jobs if job.reason)
            pauses = {each.message for each in reasons if each.code is Code.SWEEP_PAUSED}
            for message in sorted(pauses - told):
                output.note(message)
            told = pauses
            if draw:
                draw(sum(job.state.final for job in jobs), len(jobs), _tally(jobs))
            if spin:
                spin(_tally(jobs))

        yield watch


def _tally(jobs: Sequence["Job"]) -> str:
    states = ", ".join(f"{n} {state}" for state, n in Counter(job.state for job in jobs).items())
    reasons = (job.reason.message for job in jobs if job.reason and not job.state.final)
    return ": ".join(filter(None, (states, next(reasons, None))))


def _describe(attempt: "Attempt") -> str:
    parts = [
        f"{attempt.state} on {attempt.platform} as {attempt.remote_id or attempt.remote_name}",
        attempt.spec and attempt.spec.describe(),
        attempt.remote_state not in (None, attempt.state) and f"shown as {attempt.remote_state}",
        attempt.reason and attempt.reason.message,
    ]
    return "; ".join(cell(part) for part in parts if part)
