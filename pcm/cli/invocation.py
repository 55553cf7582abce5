"""Gives each command its output, its configuration and its client.

The configuration and the client are imported on first use, so that `--help` does not wait for them.
"""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, cast

import typer

from pcm.cli import notices
from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput
from pcm.startup import starting

if TYPE_CHECKING:
    from pcm.client import Client
    from pcm.client.logins import Server
    from pcm.config import Config


class Invocation:
    """One run of the `pcm` command. A command gets it with `Invocation.of(ctx)`."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.config_path: str | None = None
        self._opened = ExitStack()
        self._notices = self._opened.enter_context(ExitStack())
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
    def server(self) -> "Server | None":
        """The server that the client uses, or None if it uses the database itself."""
        with starting():
            from pcm.client import logins

        return None if self.config_path else logins.find_server()

    @cached_property
    def client(self) -> "Client":
        with starting():
            from pcm.client import Client

        if server := self.server:
            with starting():
                return self._opened.enter_context(Client(url=server.url, token=server.token))
        return self._opened.enter_context(Client(config=self.config))

    def refuse_if_server_was_meant(self, command: str) -> None:
        """Keep a command that needs the database from using the private one in a server's place."""
        if server := self._server_without_configuration():
            raise InvalidInput(
                f"`pcm {command}` needs the database itself, and cannot work through {server.url};"
                " give --config or set PCM_CONFIG"
            )

    def warn_if_server_was_meant(self) -> None:
        """Only warn, for a command that may well be starting the server that the login names."""
        if server := self._server_without_configuration():
            self.output.note(
                f"this command does not go through {server.url}; there is no configuration here,"
                " so it uses the private database in PCM_HOME"
            )

    def stop_notices(self) -> None:
        """Stop printing what PCM logs as notes, because the command keeps a log of its own."""
        self._notices.close()

    def close(self) -> None:
        self._opened.close()

    def _server_without_configuration(self) -> "Server | None":
        with starting():
            from pcm.config import implied_database

        return self.server if implied_database(self.config_path) else None

    def _show_notices(self) -> None:
        if not self._showing_notices:
            self._showing_notices = True
            self._notices.enter_context(notices.shown(self.output, lambda: self.config_path))
