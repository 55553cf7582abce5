"""What jobs printed, and what happened to them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options, staffing
from pcm.cli.cells import Column
from pcm.cli.following import Follower
from pcm.cli.invocation import Invocation
from pcm.domain.events import Event
from pcm.domain.logtext import Log

if TYPE_CHECKING:
    from pcm.domain.views import Job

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


@commands.command()
def logs(
    ctx: typer.Context,
    job_id: options.JobId,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on to the end.")] = False,
) -> None:
    """Print a job's log."""
    pcm = Invocation.of(ctx)
    job = pcm.client.get(job_id)
    pieces: list[str] = []
    write: Callable[[str], None] = pieces.append if pcm.output.json else pcm.output.log
    last = _catch_up(pcm, job, write)
    if not last.complete:
        staffing.warn_if_unserved(pcm, sorted({each.platform for each in job.attempts}))
    if not last.complete and (follow or (job.state.final and not last.problem)):
        last = Follower(pcm, job, write, offset=last.offset).to_the_end()
    elif last.problem:
        pcm.output.note(f"the log may be incomplete: {last.problem}")
    pcm.output.result(Log("".join(pieces), last.offset, last.complete, last.problem).to_json())


@commands.command()
def events(
    ctx: typer.Context,
    job_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: every job and platform.")
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """List what happened, the oldest first."""
    pcm = Invocation.of(ctx)
    found = pcm.client.events(job_id, limit=limit or None)
    pcm.output.table(found, _COLUMNS, empty="no events")
    options.note_limit(pcm.output, len(found), limit)


def _catch_up(pcm: Invocation, job: "Job", write: Callable[[str], None]) -> Log:
    offset = 0
    while True:
        piece = pcm.client.logs(job.id, offset)
        write(piece.text)
        if piece.complete or piece.offset - offset < _BACKLOG_BYTES:
            return piece
        offset = piece.offset
