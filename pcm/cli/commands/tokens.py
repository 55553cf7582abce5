"""`pcm tokens`: the bearer tokens with which users call the server."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column, format_value
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.identity.users import Token

commands = typer.Typer(help="Create, list and revoke tokens for the server.")

_COLUMNS: Sequence[Column["Token"]] = (
    Column("id", lambda token: token.id),
    Column("user", lambda token: token.user),
    Column("state", lambda token: token.state),
    Column("made by", lambda token: "sign-in" if token.from_sign_in else "operator"),
    Column("created", lambda token: token.created_at),
    Column("expires", lambda token: token.expires_at),
    Column("description", lambda token: token.description, wrap=True),
)


@options.list_command(commands)
def list_tokens(
    ctx: typer.Context,
    user: options.OnlyUser = None,
) -> None:
    """List your tokens or, for an operator, everybody's."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.tokens(user), _COLUMNS, empty="no tokens")


@commands.command()
def create(
    ctx: typer.Context,
    user: Annotated[str, typer.Argument(metavar="USER", help="A registered user's name.")],
    expires: Annotated[
        str, typer.Option(metavar="DURATION", help="How long the token works.")
    ] = "90d",
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the token is for.")
    ] = None,
) -> None:
    """Print a new token. It is never shown again."""
    pcm = Invocation.of(ctx)
    made = pcm.client.create_token(user, expires=expires, description=description)
    pcm.output.result(made.to_json(), made.token)
    if not pcm.output.json:
        until = format_value(made.expires_at)
        pcm.output.note(f"the token's id is {made.id}, and it expires at {until}")


@commands.command()
def revoke(
    ctx: typer.Context,
    token_id: Annotated[str, typer.Argument(metavar="ID", help="A token's id, not the token.")],
) -> None:
    """Make a token stop working at once."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.revoke_token(token_id), _COLUMNS)
