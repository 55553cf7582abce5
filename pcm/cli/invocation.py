"""Gives each command its output, its configuration and its client.

The configuration and the client are imported on first use, so that `--help` does not wait for them.
"""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, cast

import typer

from pcm.cli import notices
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
        self._showing_notices = False

    @staticmethod
    def of(ctx: typer.Context) -> "Invocation":
        invocation = cast(Invocation, ctx.obj)
        # Shell completion parses a line but runs no command, and never closes its invocation.
        if not ctx.resilient_parsing:
            invocation._show_notices()
        return invocation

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

    def _show_notices(self) -> None:
        if not self._showing_notices:
            self._showing_notices = True
            self._opened.enter_context(notices.shown(self.output, lambda: self.config_path))
