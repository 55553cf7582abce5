"""Builds the command and the variables of a job's container.

Octopus runs the command with `sh -c` in a pod of a Volcano job, and passes both to Kubernetes as
they are.
"""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pcm.domain.jobs.work import Work
from pcm.domain.kinds import Kind
from pcm.platforms import node_variables
from pcm.platforms.contract import Launch
from pcm.platforms.pod_commands import escape_for_kubelet, stoppable_line

# Volcano gives each replica its number, and the host names of all the role's replicas in order.
_FROM_VOLCANO = {"node_rank": '"$VC_TASK_INDEX"', "master_addr": '"${VC_TASK0_HOSTS%%,*}"'}


class Container(NamedTuple):
    command: str | None
    """None for a notebook that runs Octopus's own JupyterLab."""
    variables: dict[str, str]


def container_for(
    launch: Launch, paths: Mapping[str, str | None], folder: str = "", first: Sequence[str] = ()
) -> Container:
    """Return the container that runs the commands `first`, and then the work in `folder`.

    `paths` become PCM's variables.
    """
    work = launch.work
    variables = launch.environment(**paths, **node_variables.known_in_advance(launch))
    command = None
    if work.shell_text():
        steps = node_variables.exports(launch, _FROM_VOLCANO) if work.nodes > 1 else []
        steps += first
        if folder:
            steps.append(f"cd {shlex.quote(f'./{folder}')} || exit")
        # The job's PATH is set last, because the container's own must find the shells, and the `cp`
        # with which Octopus copies the code.
        if (path := variables.pop("PATH", None)) is not None:
            steps.append(f"export PATH={shlex.quote(path)}")
        build_line = _notebook_line if work.kind is Kind.NOTEBOOK else stoppable_line
        command = escape_for_kubelet(build_line(work, steps))
    escaped = {name: escape_for_kubelet(value) for name, value in variables.items()}
    return Container(command, escaped)


def _notebook_line(work: Work, preparations: Sequence[str]) -> str:
    """Return a line that stays in the foreground, so that Ctrl-C works in a terminal there."""
    text = "; ".join([*preparations, work.shell_text() or ""])
    return f"exec bash -c {shlex.quote(text)}" if work.shell == "bash" else text
