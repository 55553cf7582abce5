"""`pcm logs` and `pcm events`: what jobs printed, and what happened to them."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options, worker_warnings
from pcm.cli.formatting import Column, escape_controls
from pcm.cli.invocation import Invocation
from pcm.cli.log_follower import LogFollower
from pcm.cli.outages import Outage
from pcm.cli.references import resolves
from pcm.domain.errors import PcmError, Refused
from pcm.domain.events import Event
from pcm.domain.jobs.log_text import Log

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

commands = typer.Typer()

_COLUMNS: Sequence[Column[Event]] = (
    Column("time", lambda event: event.at),
    Column("job", lambda event: event.job_id),
    Column("event", lambda event: event.type),
    Column("state", lambda event: event.state),
    Column("platform", lambda event: event.platform),
    Column("message", lambda event: event.message, wrap=True),
)
# A running job's log keeps growing, so a chunk smaller than this counts as having caught up.
_BACKLOG_BYTES = 16 * 1024
_FEED_PAGE = 1000
_FEED_PAUSE_SECONDS = 0.25


@commands.command()
@resolves("job_id")
def logs(
    ctx: typer.Context,
    job_id: options.JobOrSweep,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing until the job ends.")
    ] = False,
    replica: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="The replica whose log to print. Default: 0, the first."
        ),
    ] = None,
) -> None:
    """Print a job's log.

    Given a sweep or a pipeline, the command prints the logs of its jobs one after another.
    """
    pcm = Invocation.of(ctx)
    jobs = pcm.client.get_many([job_id])
    if replica is None and any(each.replica for job in jobs for each in job.attempts):
        pcm.output.note("this is the log of replica 0; use --replica N to see another")
    if options.noun(job_id) == "job":
        log = _print_log(pcm, jobs[0], replica or 0, follow=follow, warn=True)
        pcm.output.result(log.to_json())
        return
    worker_warnings.warn_if_jobs_unserved(pcm, jobs)
    results: list[object] = []
    for job in jobs:
        if not pcm.output.json:
            about = [job.step] if job.step else [f"{k}={v}" for k, v in job.params.items()]
            heading = escape_controls(" ".join(["==>", job.id, *about, "<=="]))
            pcm.output.log(("\n" if results else "") + heading + "\n")
        log = _print_log(pcm, job, replica or 0, follow=follow, warn=False)
        results.append({"job_id": job.id} | log.to_json())
    pcm.output.result(results)


@commands.command()
@resolves("job_id")
def events(
    ctx: typer.Context,
    job_id: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="A job, sweep or pipeline. Default: all events."),
    ] = None,
    limit: options.Limit = 100,
    after: Annotated[
        int | None,
        typer.Option(metavar="CURSOR", min=0, help="Start after the event that has this id."),
    ] = None,
    follow: Annotated[
        bool,
        typer.Option(
            "--follow", "-f", help="Keep printing new events. With an ID, stop when it has ended."
        ),
    ] = False,
) -> None:
    """List what happened to jobs, the oldest event first."""
    pcm = Invocation.of(ctx)
    if follow:
        _follow_events(
            pcm, job_id, _starting_cursor(pcm, job_id, limit) if after is None else after
        )
        return
    found = pcm.client.events(job_id, after=after, limit=limit or None)
    pcm.output.table(found, _COLUMNS, empty="no events")
    if after is None:
        options.note_limit(pcm.output, len(found), limit)
    elif found:
        pcm.output.note(f"for later events, use --after {found[-1].id}")


def _starting_cursor(pcm: Invocation, job_id: str | None, limit: int) -> int:
    """Return the cursor just before the newest `limit` events, or 0 to read from the start."""
    newest = pcm.client.events(job_id, limit=limit + 1) if limit else []
    if len(newest) <= limit:
        return 0
    try:
        pcm.client.events(job_id, after=newest[0].id, limit=1)
    except Refused:
        # Events after this cursor have been pruned, so start with the oldest that remain.
        return 0
    return newest[0].id


def _follow_events(pcm: Invocation, job_id: str | None, cursor: int) -> None:
    """Print events as they come. With --json each gets its own line, as the list may never end."""
    outage = Outage(pcm)
    # Fail now if there is an outage. One that begins during the loop is waited out.
    pcm.client.events(job_id, limit=0)
    while True:
        try:
            ended = job_id is not None and _has_ended(pcm, job_id)
            found = pcm.client.events(job_id, after=cursor, limit=_FEED_PAGE)
            cursor = found[-1].id if found else cursor
            outage.end()
            pcm.output.stream(found, _COLUMNS)
            if ended and all(last.id <= cursor for last in pcm.client.events(job_id, limit=1)):
                return
        except PcmError as error:
            outage.endure(error)
            found = []
        if len(found) < _FEED_PAGE:
            time.sleep(_FEED_PAUSE_SECONDS)


def _print_log(pcm: Invocation, job: "Job", replica: int, *, follow: bool, warn: bool) -> Log:
    """Print a job's log. With --json, print nothing and return the text in the result instead."""
    chunks: list[str] = []
    write: Callable[[str], None] = chunks.append if pcm.output.json else pcm.output.log
    last = _catch_up(pcm, job, replica, write)
    if warn and not last.complete:
        worker_warnings.warn_if_unserved(pcm, sorted({each.platform for each in job.attempts}))
    if not last.complete and (follow or (job.state.final and not last.problem)):
        last = LogFollower(pcm, job, write, replica=replica, offset=last.offset).follow()
    elif last.problem:
        pcm.output.note(f"the log may be incomplete: {last.problem}")
    return Log("".join(chunks), last.offset, last.complete, last.problem)


def _has_ended(pcm: Invocation, job_id: str) -> bool:
    match options.noun(job_id):
        case "sweep":
            return pcm.client.get_sweep(job_id).ended
        case "pipeline":
            return pcm.client.get_pipeline(job_id).ended
    return pcm.client.get(job_id).state.final


def _catch_up(pcm: Invocation, job: "Job", replica: int, write: Callable[[str], None]) -> Log:
    """Write the log that exists so far, and return its last chunk."""
    offset = 0
    while True:
        chunk = pcm.client.logs(job.id, offset, replica=replica)
        write(chunk.text)
        if chunk.complete or chunk.offset - offset < _BACKLOG_BYTES:
            return chunk
        offset = chunk.offset
