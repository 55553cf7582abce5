"""Runs the demo, and cleans up everything that it started."""

import time
from contextlib import ExitStack
from typing import Annotated

import typer

from pcm.cli.commands.demo.supervision import FRAME_SECONDS, Signals, run_step
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput

commands = typer.Typer()


@commands.command()
def demo(
    ctx: typer.Context,
    keep: Annotated[
        bool, typer.Option("--keep", help="Serve the console with sample data, until Ctrl-C.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            "--port",
            metavar="PORT",
            min=0,
            max=65535,
            help="With --keep, the console's port. The default is a free one.",
        ),
    ] = None,
) -> Status:
    """Watch sample jobs run on five emulated platforms.

    One platform has an outage along the way. With --keep, explore a made-up institute instead, in
    the console and with other commands. The demo uses a temporary folder, and does not touch your
    configuration or data.
    """
    if port is not None and not keep:
        raise InvalidInput("--port: only a demo with --keep serves the console")
    output, signals = Invocation.of(ctx).output, Signals()
    if not keep:
        return _play(output, signals)
    from pcm.cli.commands.demo import keeping

    keeping.serve(output, signals, port or 0)
    return Status.DONE


def _play(output: Output, signals: Signals) -> Status:
    from pcm.cli.commands.demo import views
    from pcm.cli.commands.demo.sandbox import open_sandbox
    from pcm.cli.commands.demo.scenario import Scenario

    with ExitStack() as stack:
        with views.open_view(output) as view:
            sandbox = stack.enter_context(open_sandbox())
            scenario = Scenario(sandbox, view.caption)

            def draw_frame() -> None:
                view.show(sandbox.client.platforms(), scenario.refresh_jobs())
                time.sleep(FRAME_SECONDS)
                signals.raise_if_received()
                sandbox.raise_if_workers_died()

            for step_is_over in scenario.steps():
                run_step(step_is_over, draw_frame)
            draw_frame()
        output.result(sandbox.describe(scenario.jobs.values()))
    return Status.DONE if scenario.succeeded else Status.FAILED
