"""`pcm login`, `pcm logout` and `pcm whoami`: which server the commands use, and as whom."""

import getpass
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput, PcmError, Unauthorized

if TYPE_CHECKING:
    from pcm.client.logins import Server

commands = typer.Typer()

_MOST_BYTES_READ = 8192
_OUTRANKING_VARIABLES = ("PCM_URL", "PCM_CONFIG", "PCM_DATABASE_URL")


@commands.command()
def login(
    ctx: typer.Context,
    url: Annotated[str, typer.Argument(metavar="URL", help="The server's address.")],
) -> None:
    """Use a server from now on.

    The token comes from PCM_TOKEN, or else from a pipe on standard input or a hidden prompt.
    """
    from pcm.client import Client, logins

    output, anonymous = Invocation.of(ctx).output, logins.Server.of(url, None)
    if anonymous.exposed:
        output.note(f"warning: {anonymous.url} is not https, so the token is sent unencrypted")
    server = logins.Server.of(url, os.environ.get("PCM_TOKEN") or _read_token(output, anonymous))
    with Client(url=server.url, token=server.token) as client:
        caller = client.whoami()
    logins.save_login(server)
    output.result(
        caller.to_json() | {"location": server.url},
        f"logged in to {server.url} as {caller.name} ({caller.role})",
    )
    if variable := next(filter(os.environ.get, _OUTRANKING_VARIABLES), None):
        output.note(f"warning: {variable} is set, and it outranks this login")


@commands.command()
def logout(ctx: typer.Context) -> None:
    """Forget the saved login.

    A token from a sign-in is revoked too. One from an operator may be in use elsewhere, and stays.
    """
    from pcm.client import logins

    output = Invocation.of(ctx).output
    try:
        server = logins.saved_login()
    except InvalidInput:
        server = None
    was_saved = logins.forget_login()
    revoked = server is not None and _revoke_if_from_sign_in(output, server)
    summary = "logged out, and revoked the token" if revoked else "logged out"
    output.result(
        {"url": server and server.url, "revoked": revoked},
        summary if was_saved else "there was no login to forget",
    )


@commands.command()
def whoami(ctx: typer.Context) -> None:
    """Show who you are, and on which server or database."""
    from pcm.client.users import location_of

    pcm = Invocation.of(ctx)
    caller, location = pcm.client.whoami(), location_of(pcm.client)
    if pcm.output.json:
        pcm.output.result(caller.to_json() | {"location": location})
        return
    token = caller.credential
    fields = (
        ("name", caller.name),
        ("role", caller.role),
        ("acting for", caller.on_behalf_of),
        ("orgs", ",".join(sorted(caller.orgs))),
        ("manages", ",".join(sorted(caller.manages))),
        ("database" if caller.direct else "server", location),
        ("token id", token and token.id),
        ("token expires", token and token.expires_at),
    )
    pcm.output.details(caller, fields)


def _read_token(output: Output, server: "Server") -> str:
    from pcm.client.sign_in_address import sign_in_address

    token = ""
    if sys.stdin and not sys.stdin.isatty():
        token = sys.stdin.buffer.read(_MOST_BYTES_READ).decode(errors="replace").strip()
    if not token and (address := sign_in_address(server)):
        output.note(f"to get a token, open {address} in a browser")
    if sys.stdin and sys.stdin.isatty():
        try:
            token = getpass.getpass("Token: ")
        except (EOFError, UnicodeError):
            token = ""
    if not token:
        raise InvalidInput("no token was given; paste one at the prompt, pipe it, or set PCM_TOKEN")
    return token


def _revoke_if_from_sign_in(output: Output, server: "Server") -> bool:
    from pcm.client import Client

    try:
        with Client(url=server.url, token=server.token or "") as client:
            token = client.whoami().credential
            return bool(token and token.from_sign_in and client.revoke_token(token.id))
    except Unauthorized:
        return False
    except PcmError as error:
        output.note(f"warning: the token was not revoked: {error}")
        return False
