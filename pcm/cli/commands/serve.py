"""`pcm serve`: runs the HTTP server in the foreground."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from pcm.cli import http_server, options
from pcm.cli.invocation import Invocation

commands = typer.Typer()


@commands.command()
def serve(
    ctx: typer.Context,
    address: Annotated[
        str, typer.Option("--address", metavar="ADDRESS", help="Where to listen.")
    ] = http_server.DEFAULT_ADDRESS,
    port: Annotated[
        int,
        typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free port."),
    ] = http_server.DEFAULT_PORT,
    log_level: Annotated[
        options.LogLevel, typer.Option(help="At info, every request is logged.")
    ] = "warning",
) -> None:
    """Serve the HTTP API until Ctrl-C or SIGTERM.

    The server runs no workers and keeps no state, so several may share a database. It speaks plain
    HTTP: for TLS, put a proxy in front of it.
    """
    http_server.require_address("--address", address)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    pcm, announced = Invocation.of(ctx), False
    with suppress(KeyboardInterrupt):
        pcm.warn_if_server_was_meant()
        with http_server.listen(pcm, address, port, log_level) as server:
            announced = True
            http_server.announce(pcm, server)
            pcm.output.result({"url": server.url})
            http_server.check_database(pcm.output, server)
            raise server.wait_for_failure()
    if not announced:
        pcm.output.result(None)
