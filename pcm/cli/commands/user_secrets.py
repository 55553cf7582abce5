"""`pcm secrets`: values, such as API keys, that jobs get as variables."""

import getpass
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from pcm.domain.secrets.values import StoredSecret

commands = typer.Typer(help="Store API keys and the like, for your jobs.")

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The variable's name.")]
_COLUMNS: Sequence[Column["StoredSecret"]] = (
    Column("name", lambda secret: secret.name),
    Column("set", lambda secret: secret.set_at),
    Column("note", lambda x: None if x.current_key else "secret_key has changed; set it again"),
)


@options.list_command(commands)
def list_secrets(ctx: typer.Context, user: options.OfUser = None) -> None:
    """List the names of your secrets. Values are never shown."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.secrets(user), _COLUMNS, empty="no secrets")


# Extra arguments are refused here, because the usual message would print them.
@commands.command("set", context_settings={"allow_extra_args": True})
def set_secret(ctx: typer.Context, name: _Name, user: options.OfUser = None) -> None:
    """Store a secret. Type its value at the prompt, or give it on standard input."""
    from pcm.domain.secrets.values import check_name

    pcm = Invocation.of(ctx)
    if ctx.args or "=" in name:
        raise InvalidInput(
            "give only the name, since other users and your shell's history see arguments;"
            " type the value at the prompt, or pipe it in"
        )
    check_name(name)
    value = _ask(name) if sys.stdin and sys.stdin.isatty() else _read_piped()
    stored = pcm.client.set_secret(name, value, user=user)
    pcm.output.result(stored.to_json(), f"set {name}; a job gets it with `secrets: [{name}]`")


@commands.command()
def remove(ctx: typer.Context, name: _Name, user: options.OfUser = None) -> None:
    """Remove a secret. Jobs that are already running keep it."""
    pcm = Invocation.of(ctx)
    pcm.client.remove_secret(name, user=user)
    pcm.output.result({"removed": name}, f"removed {name}")


def _ask(name: str) -> str:
    try:
        value = getpass.getpass(f"Value of {name} (one line, not shown): ")
    except EOFError:
        return ""
    except UnicodeError:
        raise InvalidInput("value: must be UTF-8 text") from None
    # A terminal cuts a longer line short without saying so. On macOS the limit is 1,024 bytes.
    if len(value.encode(errors="replace")) >= (4095 if sys.platform == "linux" else 1023):
        raise InvalidInput("value: is too long for a prompt; give it on standard input")
    return value


def _read_piped() -> str:
    """Return standard input without a byte order mark, and without one line break at its end."""
    from pcm.domain.parsing.documents import encoding_of
    from pcm.domain.secrets.values import MAX_VALUE_BYTES
    from pcm.files import STANDARD_INPUT, read_source

    # PowerShell writes UTF-16, which takes more room than the value will.
    limit = 4 * MAX_VALUE_BYTES
    data, _ = read_source(STANDARD_INPUT, limit)
    if len(data) > limit:
        raise InvalidInput(f"value: is larger than {MAX_VALUE_BYTES // 1024} KiB")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeError:
        raise InvalidInput("value: must be UTF-8 text; encode binary data with base64") from None
    return re.sub(r"\r?\n\Z", "", text.removeprefix("\ufeff"))
