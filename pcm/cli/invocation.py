"""Gives each command its output, its configuration and its client.

The configuration and the client are imported on first use, so that `--help` does not wait for them.
"""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, cast

import typer

from pcm.cli.output import Output
from pcm.startup import starting

if TYPE_CHECKING:
    from pcm.client import Client
    from pcm.config import Config


class Invocation:
    """One run of the `pcm` command. A command gets it with `Invocation.of(ctx)`."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.config_path: str | None = None
        self._opened = ExitStack()

    @staticmethod
    def of(ctx: typer.Context) -> "Invocation":
        return cast(Invocation, ctx.obj)

    @cached_property
    def config(self) -> "Config":
        with starting():
            from pcm.config import load_config

            return load_config(self.config_path)

    @cached_property
    def client(self) -> "Client":
        with starting():
            from pcm.client import Client

        return self._opened.enter_context(Client(config=self.config))

    def close(self) -> None:
        self._opened.close()
