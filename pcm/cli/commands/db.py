"""`pcm db`: the database's schema, and recovery from a restore."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.cells import Column
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.jobs.recovery import Survey

commands = typer.Typer(help="The database's schema, and recovery from a restore.")

_SURVEYS: Sequence[Column["Survey"]] = (
    Column("platform", lambda survey: survey.platform),
    Column("state", lambda survey: survey.state),
    Column("problem", lambda survey: survey.problem, wrap=True),
)


@commands.command()
def upgrade(ctx: typer.Context) -> None:
    """Create the schema, or bring it up to this program's."""
    from pcm.services.upkeep import installation

    pcm = Invocation.of(ctx)
    before, after = installation.upgrade(pcm.config)
    if before == after:
        line = f"the schema is already {after}"
    else:
        line = (
            f"upgraded the schema {before} to {after}" if before else f"created the schema {after}"
        )
    pcm.output.result({"before": before, "after": after}, line)


@commands.command()
def restored(ctx: typer.Context) -> None:
    """After restoring a backup and before starting workers: hold work until it is safe."""
    pcm = Invocation.of(ctx)
    surveys = pcm.client.mark_restored()
    pcm.output.table(surveys, _SURVEYS, empty="there is no platform to list")
    if surveys:
        pcm.output.note("work is held; start the workers, and follow with `pcm db recovery`")


@commands.command()
def recovery(ctx: typer.Context) -> None:
    """Show which platforms the hold after a restore still waits for."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.recovery(), _SURVEYS, empty="no recovery is under way")


@commands.command()
def skip(ctx: typer.Context, platform: Annotated[str, typer.Argument(metavar="PLATFORM")]) -> None:
    """Recover without a platform. A job that ran there since the backup may run again."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.skip_survey(platform), _SURVEYS)
