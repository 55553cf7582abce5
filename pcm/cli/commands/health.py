"""`pcm health`: a quick check of the workers and beat, for liveness and readiness probes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.errors import Status
from pcm.cli.formatting import Column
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
        typer.Argument(metavar="NAME", help="beat, or a queue such as pcm.control. Default: all."),
    ] = None,
    live: Annotated[
        bool,
        typer.Option(
            "--live", help="Check only that the worker or beat that writes PCM_PULSE_FILE is alive."
        ),
    ] = False,
) -> Status:
    """Check that Celery beat and each queue's worker are running.

    The output also says when each last did work. The exit status is 0 if all are healthy. A queue
    counts as healthy even if it is idle or its platform is down.
    """
    pcm = Invocation.of(ctx)
    if live and names:
        ctx.fail("--live takes no names.")
    if live:
        from pcm import liveness

        found = [liveness.check()]
    elif pcm.server:
        found = pcm.client.health(names or ())
    else:
        # A probe must not wait for the broker, to which a client would connect.
        from pcm.services.monitoring.health import check

        found = check(pcm.config, names or ())
    pcm.output.table(found, _COLUMNS)
    return Status.DONE if all(each.healthy for each in found) else Status.FAILED
