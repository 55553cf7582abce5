"""`pcm db`: the database's schema."""

import typer

from pcm.cli.invocation import Invocation

commands = typer.Typer(help="The database's schema.")


@commands.command()
def upgrade(ctx: typer.Context) -> None:
    """Create the schema, or bring it up to this program's."""
    from pcm.services import installation

    pcm = Invocation.of(ctx)
    before, after = installation.upgrade(pcm.config)
    if before == after:
        line = f"the schema is already {after}"
    else:
        line = (
            f"upgraded the schema {before} to {after}" if before else f"created the schema {after}"
        )
    pcm.output.result({"before": before, "after": after}, line)
