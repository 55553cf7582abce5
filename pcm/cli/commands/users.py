"""`pcm users`: who may call the server, and in which role."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from pcm.domain.identity.users import User

commands = typer.Typer(help="List and change the users of the server.")

_ROLES = "One of user, viewer, service or operator."
_Name = Annotated[str, typer.Argument(metavar="NAME", help="A user's name.")]
_Manages = Annotated[
    list[str] | None,
    typer.Option(metavar="ORG", help="An organisation that the user manages. Repeatable."),
]

_COLUMNS: Sequence[Column["User"]] = (
    Column("name", lambda user: user.name),
    Column("role", lambda user: user.role),
    Column("state", lambda user: "disabled" if user.disabled else "enabled"),
    Column("manages", lambda user: ",".join(sorted(user.manages)), wrap=True),
    Column("created", lambda user: user.created_at),
    Column("signs in as", lambda user: user.oidc_subject, wrap=True),
)


@options.list_command(commands)
def list_users(ctx: typer.Context) -> None:
    """List the users."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.users(), _COLUMNS, empty="no users")


@commands.command()
def add(
    ctx: typer.Context,
    name: _Name,
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help=_ROLES)] = "user",
    manages: _Manages = None,
) -> None:
    """Register a user."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.add_user(name, role=role, manages=manages or ()), _COLUMNS)


@commands.command("set")
def change(
    ctx: typer.Context,
    name: _Name,
    role: Annotated[str | None, typer.Option("--role", metavar="ROLE", help=_ROLES)] = None,
    manages: _Manages = None,
    manages_none: Annotated[
        bool, typer.Option("--manages-none", help="Let the user manage no organisation.")
    ] = False,
    oidc_subject: Annotated[
        str | None,
        typer.Option(metavar="ISSUER#SUBJECT", help="Let this identity sign in under the name."),
    ] = None,
    unlink_oidc: Annotated[
        bool, typer.Option("--unlink-oidc", help="Forget the identity that signs in.")
    ] = False,
) -> None:
    """Change a user. --manages replaces the organisations that they manage."""
    if manages and manages_none:
        raise InvalidInput("give either --manages or --manages-none")
    if (role, oidc_subject) == (None, None) and not (manages or manages_none or unlink_oidc):
        raise InvalidInput("there is nothing to change (see `pcm users set --help`)")
    pcm = Invocation.of(ctx)
    user = pcm.client.set_user(
        name,
        role=role,
        manages=() if manages_none else manages or None,
        oidc_subject=oidc_subject,
        unlink_oidc=unlink_oidc,
    )
    pcm.output.row(user, _COLUMNS)


@commands.command()
def disable(ctx: typer.Context, name: _Name) -> None:
    """Refuse a user's tokens and sign-ins. Their jobs go on."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.set_user(name, disabled=True), _COLUMNS)


@commands.command()
def enable(ctx: typer.Context, name: _Name) -> None:
    """Let a disabled user in again, with the tokens that they had."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.set_user(name, disabled=False), _COLUMNS)
