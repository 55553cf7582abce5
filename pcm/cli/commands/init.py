"""`pcm init`: writes a configuration file to start from."""

import os
import secrets
from pathlib import Path
from typing import Annotated

import typer

from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput, Refused

commands = typer.Typer()

_STARTER = Path(__file__).with_name("starter.yaml")


@commands.command()
def init(
    ctx: typer.Context,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an existing file, and keep a copy of it.")
    ] = False,
) -> None:
    """Write a commented configuration file to start from.

    The file goes where other commands look for it: the path in --config or PCM_CONFIG, or else
    ./pcm.yaml.
    """
    from pcm.config import intended_path

    pcm = Invocation.of(ctx)
    server = pcm.server
    path, kept = intended_path(pcm.config_path), None
    try:
        if path.is_dir():
            raise InvalidInput(f"{path} is a folder; name a file in it")
        if force and (path.is_file() or path.is_symlink()):
            kept = path.rename(path.with_name(f"{path.name}.{secrets.token_hex(4)}.old"))
            pcm.output.note(f"the old file is now {kept}")
        _create(path)
    except FileExistsError:
        raise Refused(f"{path} exists already; --force replaces it") from None
    except OSError as error:
        raise Refused(f"cannot write {path}: {error.strerror}") from None
    written = {"path": os.fspath(path.absolute()), "kept": kept and os.fspath(kept.absolute())}
    pcm.output.result(written, f"wrote {path}; edit it, then run `pcm doctor`")
    if server:
        pcm.output.note(f"commands go on using {server.url} unless you give `--config {path}`")


def _create(path: Path) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(_STARTER.read_bytes())
    except OSError:
        # An empty file must not remain, because it would load as an installation with no platform.
        path.unlink()
        raise
