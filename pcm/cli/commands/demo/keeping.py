"""`pcm demo --keep`: serves the console for a made-up institute, until Ctrl-C."""

import os
import shlex
import time
from collections.abc import Mapping

from pcm.cli.commands.demo.institute import Institute
from pcm.cli.commands.demo.institute.administration import MANAGER, OPERATOR, RESEARCHER
from pcm.cli.commands.demo.institute.work import NOTEBOOK, SERVICE
from pcm.cli.commands.demo.sandbox import OVERRIDING_VARIABLES, Sandbox, open_sandbox
from pcm.cli.commands.demo.supervision import FRAME_SECONDS, Signals, run_step
from pcm.cli.http_server import DEFAULT_ADDRESS
from pcm.cli.output import Output
from pcm.server.runtime import Runtime
from pcm.server.serving import HttpServer

_VISITORS = {"operator": OPERATOR, "researcher": RESEARCHER, "manager": MANAGER}
_OPENING = (
    "PCM demo. The institute is made up, and its five platforms are emulated on this machine.\n"
    "Replaying five weeks of its work...\n"
)


def serve(output: Output, signals: Signals, port: int) -> None:
    overridden = [name for name in OVERRIDING_VARIABLES if os.environ.get(name)]
    output.log(_OPENING, to_stderr=output.json)
    institute = Institute(signals.raise_if_received)
    with (
        open_sandbox(institute.settings_of, institute.replay_past) as sandbox,
        HttpServer(Runtime(sandbox.config, is_demo=True), DEFAULT_ADDRESS, port) as server,
    ):
        client = sandbox.client
        links = {part: _link(sandbox, server, user) for part, user in _VISITORS.items()}
        output.log(_describe_links(links), to_stderr=output.json)

        def next_frame() -> None:
            sandbox.raise_if_workers_died()
            if not server.alive:
                raise server.wait_for_failure()
            institute.keep_working()
            time.sleep(FRAME_SECONDS)

        # A visitor who has followed a link may already have stopped these two.
        started = [client.list(name=name)[0].id for name in (NOTEBOOK, SERVICE)]
        run_step(
            lambda: (
                signals.received or all(x.ready or x.state.final for x in client.get_many(started))
            ),
            next_frame,
        )
        kept = {"config": str(sandbox.config_file), "url": server.url, "sign_in": links}
        output.result(sandbox.describe(client.list(limit=None)) | kept)
        output.log(_suggest_commands(sandbox, started[0], overridden), to_stderr=output.json)
        while not signals.received:
            next_frame()


def _link(sandbox: Sandbox, server: HttpServer, user: str) -> str:
    """Return a link that signs in. A browser sends a URL's fragment to no server."""
    made = sandbox.client.create_token(user, description="the demo's link", by=OPERATOR)
    return f"{server.url}/sign-in#token={made.token}"


def _describe_links(links: Mapping[str, str]) -> str:
    listed = "".join(f"  {_VISITORS[part]}, {part}\n    {link}\n" for part, link in links.items())
    return f"\nOpen the console as one of its people:\n\n{listed}"


def _suggest_commands(sandbox: Sandbox, notebook_id: str, overridden: list[str]) -> str:
    """Return commands to try. `overridden` names the variables that the user must unset first."""
    lines = [
        *([f"unset {' '.join(overridden)}"] if overridden else []),
        f"export PCM_CONFIG={shlex.quote(str(sandbox.config_file))}",
        "pcm list",
        "pcm platforms show c2net",
        f"pcm open {notebook_id}",
        f"pcm run {shlex.quote(str(sandbox.job_file))}",
    ]
    listed = "".join(f"    {line}\n" for line in lines)
    return f"\nThe demo stays up until Ctrl-C. In another terminal, try:\n\n{listed}\n"
