"""`pcm health`: a quick answer for probes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.cells import Column
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.monitoring.health import ComponentHealth

commands = typer.Typer()

_COLUMNS: Sequence[Column["ComponentHealth"]] = (
    Column("name", lambda each: each.name),
    Column("condition", lambda each: each.condition),
    Column("last work", lambda each: each.worked_at),
    Column("detail", lambda each: each.detail, wrap=True),
)


@commands.command()
def health(
    ctx: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="beat, or a queue. Default: all."),
    ] = None,
    live: Annotated[
        bool,
        typer.Option("--live", help="Ask only whether the process behind PCM_PULSE_FILE lives."),
    ] = False,
) -> Status:
    """Say whether beat and each queue are served, and when they last did work.

    It exits 0 if all are well. An idle queue is well, and so is one whose platform is down.
    """
    pcm = Invocation.of(ctx)
    if live and names:
        ctx.fail("--live takes no names.")
    if live:
        from pcm import liveness

        found = [liveness.check()]
    else:
        from pcm.services.monitoring.health import check

        found = check(pcm.config, names or ())
    pcm.output.table(found, _COLUMNS)
    return Status.DONE if all(each.healthy for each in found) else Status.FAILED
