"""`pcm orgs`: organisations, their members and their managers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import audit_output, options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.catalogue.access import Org

commands = typer.Typer(help="List and change organisations and their members.")

_Name = Annotated[str, typer.Argument(metavar="ORG", help="An organisation's name.")]
_Users = Annotated[
    list[str] | None, typer.Option(metavar="USER", help="A user's name. Repeatable.")
]

_COLUMNS: Sequence[Column["Org"]] = (
    Column("name", lambda org: org.name),
    Column("members", lambda org: ",".join(sorted(org.members)), wrap=True),
)
_MANAGERS: Column["Org"] = Column("managers", lambda org: ",".join(sorted(org.managers)), wrap=True)


@options.list_command(commands)
def list_orgs(ctx: typer.Context) -> None:
    """List the organisations and their members."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.orgs(), _COLUMNS, empty="no organisations")


@commands.command()
def add(ctx: typer.Context, name: _Name, member: _Users = None) -> None:
    """Add an organisation."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.add_org(name, member or ()), _COLUMNS)


@commands.command()
def members(ctx: typer.Context, name: _Name, add: _Users = None, remove: _Users = None) -> None:
    """Show or change an organisation's members."""
    pcm = Invocation.of(ctx)
    if add or remove:
        org = pcm.client.change_members(name, add=add or (), remove=remove or ())
    else:
        org = pcm.client.get_org(name)
    pcm.output.row(org, _COLUMNS)


@commands.command()
def managers(ctx: typer.Context, name: _Name, add: _Users = None, remove: _Users = None) -> None:
    """Show or change who manages an organisation.

    A manager may read and stop the jobs that the organisation pays for.
    """
    pcm = Invocation.of(ctx)
    if add or remove:
        org = pcm.client.change_managers(name, add=add or (), remove=remove or ())
    else:
        org = pcm.client.get_org(name)
    pcm.output.row(org, [*_COLUMNS, _MANAGERS])


@commands.command()
def remove(ctx: typer.Context, name: _Name) -> None:
    """Remove an organisation that has no scene and no active job."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.remove_org(name), _COLUMNS)


@commands.command()
def history(
    ctx: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="ORG", help="An organisation. Default: all.")
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """Show who changed organisations, the oldest change first."""
    pcm = Invocation.of(ctx)
    audit_output.show(pcm.output, pcm.client.audit("org", name, limit=limit or None), limit)
