"""Runs the demo, and cleans up everything that it started."""

import os
import shlex
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.errors import Interrupted, Status
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.domain.errors import WaitTimeout

if TYPE_CHECKING:
    from pcm.cli.commands.demo.sandbox import Sandbox
    from pcm.cli.commands.demo.scenario import Scenario

commands = typer.Typer()

_FRAME_SECONDS = 0.2
_STEP_TIMEOUT_SECONDS = 90


@commands.command()
def demo(
    ctx: typer.Context,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the demo running, to try other commands on it.")
    ] = False,
) -> Status:
    """Watch sample jobs run on five emulated platforms.

    One platform has an outage along the way. The demo uses a temporary folder, and does not touch
    your configuration or data.
    """
    output, signals = Invocation.of(ctx).output, _Signals()
    from pcm.cli.commands.demo import views
    from pcm.cli.commands.demo.sandbox import OVERRIDING_VARIABLES, open_sandbox
    from pcm.cli.commands.demo.scenario import Scenario

    overridden = [name for name in OVERRIDING_VARIABLES if os.environ.get(name)]
    with ExitStack() as stack:
        with views.open_view(output) as view:
            sandbox = stack.enter_context(open_sandbox())
            scenario = Scenario(sandbox, view.caption, keep=keep)

            def draw_frame() -> None:
                view.show(sandbox.client.platforms(), scenario.refresh_jobs())
                time.sleep(_FRAME_SECONDS)
                if signals.received:
                    raise Interrupted("interrupted; the demo leaves nothing behind")
                sandbox.raise_if_workers_died()

            for step_is_over in scenario.steps():
                _run_step(step_is_over, draw_frame)
            draw_frame()
        output.result(_json_result(scenario, sandbox, keep=keep))
        if keep:
            _suggest_commands(output, scenario, sandbox, overridden)
            while not signals.received:
                sandbox.raise_if_workers_died()
                time.sleep(_FRAME_SECONDS)
    return Status.DONE if scenario.succeeded else Status.FAILED


class _Signals:
    """Records that a signal has arrived. Raising from the handler could interrupt the clean-up."""

    def __init__(self) -> None:
        self.received = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._record)

    def _record(self, *_: object) -> None:
        self.received = True


def _run_step(is_over: Callable[[], object], draw_frame: Callable[[], None]) -> None:
    give_up_at = time.monotonic() + _STEP_TIMEOUT_SECONDS
    draw_frame()
    while not is_over():
        if time.monotonic() > give_up_at:
            raise WaitTimeout(f"timed out: the demo has been stuck for {_STEP_TIMEOUT_SECONDS} s")
        draw_frame()


def _json_result(scenario: "Scenario", sandbox: "Sandbox", *, keep: bool) -> dict[str, object]:
    return {
        "emulated": True,
        "config": str(sandbox.config_file) if keep else None,
        "jobs": [job.to_json() for job in scenario.jobs.values()],
        "remote_jobs": {name: len(each.jobs()) for name, each in sandbox.emulators.items()},
    }


def _suggest_commands(
    output: Output, scenario: "Scenario", sandbox: "Sandbox", overridden: list[str]
) -> None:
    """Print commands to try. `overridden` names the variables that the user must unset first."""
    lines = [
        *([f"unset {' '.join(overridden)}"] if overridden else []),
        f"export PCM_CONFIG={shlex.quote(str(sandbox.config_file))}",
        "pcm list",
        "pcm platforms show c2net",
        f"pcm open {scenario.notebook.id}",
        f"pcm run {shlex.quote(str(sandbox.job_file))}",
    ]
    listed = "".join(f"    {line}\n" for line in lines)
    text = f"\nThe demo stays up until Ctrl-C. In another terminal, try:\n\n{listed}\n"
    output.log(text, to_stderr=output.json)
