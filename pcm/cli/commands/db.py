"""`pcm db`: the database's schema, and recovery from a restore."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.jobs.recovery import Survey

commands = typer.Typer(help="Upgrade the database, or recover after restoring a backup.")

_SURVEYS: Sequence[Column["Survey"]] = (
    Column("platform", lambda survey: survey.platform),
    Column("state", lambda survey: survey.state),
    Column("problem", lambda survey: survey.problem, wrap=True),
)


@commands.command()
def upgrade(ctx: typer.Context) -> None:
    """Create the schema, or upgrade it to this version of PCM.

    Only PostgreSQL needs this. A SQLite database upgrades itself on first use, after saving a copy.
    """
    from pcm.services.upkeep import installation

    pcm = Invocation.of(ctx)
    pcm.refuse_if_server_was_meant("db upgrade")
    before, after = installation.upgrade(pcm.config)
    if before == after:
        line = f"the schema is already at revision {after}"
    elif before:
        line = f"upgraded the schema from revision {before} to {after}"
    else:
        line = f"created the schema at revision {after}"
    pcm.output.result({"before": before, "after": after}, line)


@commands.command()
def restored(ctx: typer.Context) -> None:
    """Suspend work after a backup has been restored.

    Run this before starting any worker. Work resumes once every platform has listed the jobs that
    were created since the backup, so that none of them runs twice.
    """
    pcm = Invocation.of(ctx)
    surveys = pcm.client.mark_restored()
    pcm.output.table(surveys, _SURVEYS, empty="there is no platform to wait for")
    if surveys:
        pcm.output.note("work is suspended; start the workers, then watch `pcm db recovery`")


@commands.command()
def recovery(ctx: typer.Context) -> None:
    """Show which platforms the recovery is still waiting for."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.recovery(), _SURVEYS, empty="no recovery is under way")


@commands.command()
def skip(
    ctx: typer.Context,
    platform: Annotated[str, typer.Argument(metavar="PLATFORM", help="A platform's name.")],
) -> None:
    """Let the recovery go on without waiting for a platform.

    A job that ran there since the backup may run again.
    """
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.skip_survey(platform), _SURVEYS)
