"""What jobs printed, and what happened to them."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options, worker_warnings
from pcm.cli.cells import Column, inert
from pcm.cli.following import Follower
from pcm.cli.invocation import Invocation
from pcm.domain.errors import DatabaseUnavailable, Refused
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
# A running job's log has no end, so a piece smaller than this is taken as having caught up.
_BACKLOG_BYTES = 16 * 1024
_FEED_PAGE = 1000
_FEED_PAUSE_SECONDS = 0.25


@commands.command()
def logs(
    ctx: typer.Context,
    job_id: options.JobOrSweep,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on to the end.")] = False,
    replica: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Which replica's. Default: 0, the first.")
    ] = None,
) -> None:
    """Print a job's log, or those of a sweep's jobs one after another."""
    pcm = Invocation.of(ctx)
    jobs = pcm.client.get_many([job_id])
    if replica is None and any(each.replica for job in jobs for each in job.attempts):
        pcm.output.note("this is replica 0; --replica N shows another")
    if not options.is_sweep(job_id):
        log = _print_log(pcm, jobs[0], replica or 0, follow=follow, warn=True)
        pcm.output.result(log.to_json())
        return
    worker_warnings.warn_if_stranded(pcm, jobs)
    answers: list[object] = []
    for job in jobs:
        if not pcm.output.json:
            params = "".join(f" {name}={value}" for name, value in job.params.items())
            pcm.output.log(("\n" if answers else "") + inert(f"==> {job.id}{params} <==") + "\n")
        log = _print_log(pcm, job, replica or 0, follow=follow, warn=False)
        answers.append({"job_id": job.id} | log.to_json())
    pcm.output.result(answers)


@commands.command()
def events(
    ctx: typer.Context,
    job_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A job or a sweep. Default: everything.")
    ] = None,
    limit: options.Limit = 100,
    after: Annotated[
        int | None, typer.Option(metavar="CURSOR", min=0, help="From just past this event's id.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on until the job ends, or for good.")
    ] = False,
) -> None:
    """List what happened, the oldest first."""
    pcm = Invocation.of(ctx)
    if follow:
        _follow(pcm, job_id, _starting_point(pcm, job_id, limit) if after is None else after)
        return
    found = pcm.client.events(job_id, after=after, limit=limit or None)
    pcm.output.table(found, _COLUMNS, empty="no events")
    if after is None:
        options.note_limit(pcm.output, len(found), limit)
    elif found:
        pcm.output.note(f"go on with --after {found[-1].id}")


def _starting_point(pcm: Invocation, job_id: str | None, limit: int) -> int:
    """The cursor that the newest `limit` events follow."""
    newest = pcm.client.events(job_id, limit=limit + 1) if limit else []
    if len(newest) <= limit:
        return 0
    try:
        pcm.client.events(job_id, after=newest[0].id, limit=1)
    except Refused:
        # Pruning has come this far, and the feed is whole only from where it stopped.
        return 0
    return newest[0].id


def _follow(pcm: Invocation, job_id: str | None, cursor: int) -> None:
    """With `--json`, each event is a line of its own, since the list may never end."""
    away = False
    # An unreachable database is an error at first, and is waited for once the feed has begun.
    pcm.client.events(job_id, limit=0)
    while True:
        try:
            ended = job_id is not None and _has_ended(pcm, job_id)
            found = pcm.client.events(job_id, after=cursor, limit=_FEED_PAGE)
            cursor, away = found[-1].id if found else cursor, False
            pcm.output.stream(found, _COLUMNS)
            if ended and all(last.id <= cursor for last in pcm.client.events(job_id, limit=1)):
                return
        except DatabaseUnavailable as error:
            if not away:
                pcm.output.note(f"{error}; still trying")
            found, away = [], True
        if len(found) < _FEED_PAGE:
            time.sleep(_FEED_PAUSE_SECONDS)


def _print_log(pcm: Invocation, job: "Job", replica: int, *, follow: bool, warn: bool) -> Log:
    """With --json the text is returned instead."""
    pieces: list[str] = []
    write: Callable[[str], None] = pieces.append if pcm.output.json else pcm.output.log
    last = _catch_up(pcm, job, replica, write)
    if warn and not last.complete:
        worker_warnings.warn_if_unserved(pcm, sorted({each.platform for each in job.attempts}))
    if not last.complete and (follow or (job.state.final and not last.problem)):
        last = Follower(pcm, job, write, replica=replica, offset=last.offset).to_the_end()
    elif last.problem:
        pcm.output.note(f"the log may be incomplete: {last.problem}")
    return Log("".join(pieces), last.offset, last.complete, last.problem)


def _has_ended(pcm: Invocation, job_id: str) -> bool:
    if options.is_sweep(job_id):
        return pcm.client.get_sweep(job_id).ended
    return pcm.client.get(job_id).state.final


def _catch_up(pcm: Invocation, job: "Job", replica: int, write: Callable[[str], None]) -> Log:
    offset = 0
    while True:
        piece = pcm.client.logs(job.id, offset, replica=replica)
        write(piece.text)
        if piece.complete or piece.offset - offset < _BACKLOG_BYTES:
            return piece
        offset = piece.offset
