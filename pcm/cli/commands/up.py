"""`pcm up`: runs every queue's worker, and beat, in the foreground."""

import signal
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pcm import lockfile
from pcm.cli import http_server, options
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.cli.worker_process import WorkerProcess
from pcm.domain.duties import CONTROL, queue_name

commands = typer.Typer()


@commands.command()
def up(
    ctx: typer.Context,
    flower: Annotated[
        bool, typer.Option("--flower", help="Also serve Flower, Celery's web dashboard.")
    ] = False,
    flower_address: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where Flower listens. It has no login.")
    ] = "127.0.0.1",
    flower_port: Annotated[
        int,
        typer.Option(metavar="PORT", min=0, max=65535, help="Flower's port. 0 picks a free one."),
    ] = 5555,
    serve: Annotated[
        bool, typer.Option("--serve", help="Also serve the HTTP API, as `pcm serve` does.")
    ] = False,
    serve_address: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where the server listens.")
    ] = http_server.DEFAULT_ADDRESS,
    serve_port: Annotated[
        int,
        typer.Option(metavar="PORT", min=0, max=65535, help="Its port. 0 picks a free one."),
    ] = http_server.DEFAULT_PORT,
    log_level: Annotated[
        options.LogLevel, typer.Option(help="The log level of the workers and the server.")
    ] = "warning",
) -> None:
    """Run the workers until Ctrl-C or SIGTERM.

    If the database is empty, the command creates the schema first.
    """
    if not flower_address.strip():
        ctx.fail("--flower-address: expected an address, such as 127.0.0.1.")
    http_server.require_address("--serve-address", serve_address)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    pcm, workers, announced = Invocation.of(ctx), None, False
    arguments = [f"--log-level={log_level}"]
    if flower:
        arguments.append(f"--flower={flower_address}:{flower_port}")
    serving, server = ExitStack(), None
    try:
        from pcm.services.upkeep import installation

        pcm.warn_if_server_was_meant()
        found = installation.identify(pcm.config, create_schema=True)
        if serve:
            server = http_server.listen(pcm, serve_address, serve_port, log_level)
            serving.enter_context(server)
            http_server.announce(pcm, server)
            http_server.check_database(pcm.output, server)
        path = lockfile.lock_path(found, pcm.config.home)
        lock = None if pcm.config.broker_url else _wait_for_lock(path, pcm.output)
        workers = WorkerProcess(pcm.config, arguments, lock=lock, echo=partial(_echo, pcm.output))
        with pcm.output.progress("starting"):
            workers.wait_until_ready()
        announced = True
        flower_url = _flower_url(flower_address, workers.flower_port)
        if server:
            server.link_to_flower(flower_url)
        _announce(pcm, found.database, workers, flower_url, server.url if server else None)
        raise workers.wait_for_failure()
    except KeyboardInterrupt:
        pcm.output.note("shutting down; jobs that are running carry on")
        if not announced:
            pcm.output.result(None)
    finally:
        with suppress(KeyboardInterrupt):
            serving.close()
        if workers:
            workers.stop()


def _echo(output: Output, line: str) -> None:
    """Print a line of the workers' log. JSON lines get no prefix, so that they can be parsed."""
    if line.startswith('{"time": '):
        output.log(line + "\n", to_stderr=True)
    else:
        output.note(line)


def _wait_for_lock(path: Path, output: Output) -> int:
    if (lock := lockfile.try_lock(path)) is None:
        output.note("another `pcm up` or `pcm run` is running the workers; waiting for it to end")
    while lock is None:
        time.sleep(0.1)
        lock = lockfile.try_lock(path)
    return lock


def _flower_url(address: str, port: int | None) -> str | None:
    host = f"[{address}]" if ":" in address else address
    return f"http://{host}:{port}/" if port else None


def _announce(
    pcm: Invocation, database: str, workers: WorkerProcess, flower: str | None, url: str | None
) -> None:
    platforms = list(pcm.config.platforms)
    broker = "redis" if pcm.config.broker_url else "embedded"
    pcm.output.note(f"database {database}, {broker} broker")
    if flower:
        pcm.output.note(f"Flower is at {flower}")
    pcm.output.note(f"serving {', '.join(platforms) or 'no platform'} until Ctrl-C or SIGTERM")
    pcm.output.result(
        {
            "platforms": platforms,
            "queues": [queue_name(name) for name in (CONTROL, *platforms)],
            "database": database,
            "broker": broker,
            "flower": flower,
            "worker_pid": workers.pid,
            "url": url,
        }
    )
