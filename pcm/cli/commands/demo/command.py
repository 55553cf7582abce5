"""The command, which owns all that the demo starts."""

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
    from pcm.cli.commands.demo.story import Story

commands = typer.Typer()

_FRAME_SECONDS = 0.2
_LONGEST_SCENE_SECONDS = 90


@commands.command()
def demo(
    ctx: typer.Context,
    keep: Annotated[
        bool, typer.Option("--keep", help="Stay up afterwards, to try other commands against.")
    ] = False,
) -> Status:
    """Run sample jobs through an outage, on five emulated platforms.

    It uses a temporary folder, and none of your configuration or data.
    """
    output, signals = Invocation.of(ctx).output, _Signals()
    from pcm.cli.commands.demo import sandbox, views
    from pcm.cli.commands.demo.story import Story

    overridden = [name for name in sandbox.OVERRIDES if os.environ.get(name)]
    with ExitStack() as stack:
        with views.opened(output) as view:
            box = stack.enter_context(sandbox.opened())
            story = Story(box, view.say, keep=keep)

            def frame() -> None:
                view.show(box.client.platforms(), story.look())
                time.sleep(_FRAME_SECONDS)
                if signals.came:
                    raise Interrupted("interrupted; the demo leaves nothing behind")
                box.require_workers()

            for scene_is_over in story.scenes():
                _play(scene_is_over, frame)
            frame()
        output.result(_outcome(story, box, keep=keep))
        if keep:
            _invite(output, story, box, overridden)
            while not signals.came:
                box.require_workers()
                time.sleep(_FRAME_SECONDS)
    return Status.DONE if story.went_well else Status.FAILED


class _Signals:
    """Notes a request to end. Raising from the handler could cut the cleaning up short."""

    def __init__(self) -> None:
        self.came = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._note)

    def _note(self, *_: object) -> None:
        self.came = True


def _play(is_over: Callable[[], object], frame: Callable[[], None]) -> None:
    give_up_at = time.monotonic() + _LONGEST_SCENE_SECONDS
    frame()
    while not is_over():
        if time.monotonic() > give_up_at:
            raise WaitTimeout(f"timed out: the demo has been stuck for {_LONGEST_SCENE_SECONDS} s")
        frame()


def _outcome(story: "Story", box: "Sandbox", *, keep: bool) -> dict[str, object]:
    return {
        "emulated": True,
        "config": str(box.config_file) if keep else None,
        "jobs": [job.to_json() for job in story.jobs.values()],
        "remote_jobs": {name: len(each.jobs()) for name, each in box.emulators.items()},
    }


def _invite(output: Output, story: "Story", box: "Sandbox", overridden: list[str]) -> None:
    lines = [
        *([f"unset {' '.join(overridden)}"] if overridden else []),
        f"export PCM_CONFIG={shlex.quote(str(box.config_file))}",
        "pcm list",
        "pcm platforms show c2net",
        f"pcm open {story.notebook.id}",
        f"pcm run {shlex.quote(str(box.job_file))}",
    ]
    listed = "".join(f"    {line}\n" for line in lines)
    text = f"\nThe demo stays up until Ctrl-C. In another terminal, try:\n\n{listed}\n"
    output.log(text, aside=output.json)
