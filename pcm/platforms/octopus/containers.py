"""Builds the command and the variables of a job's container.

Octopus runs the command with `sh -c` in a pod of a Volcano job, and passes both to Kubernetes as
they are.
"""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from pcm.domain.jobs.work import Work
from pcm.platforms.contract import Launch

# Each pod has an address of its own, so one port suits every job.
_MASTER_PORT = "29500"
# Volcano gives each replica its number, and the host names of all the role's replicas in order.
_EXPORT_RANK_AND_MASTER = (
    'export PCM_NODE_RANK="${PCM_NODE_RANK-$VC_TASK_INDEX}"'
    ' PCM_MASTER_ADDR="${PCM_MASTER_ADDR-${VC_TASK0_HOSTS%%,*}}"'
)


class Container(NamedTuple):
    command: str | None
    """None for a notebook that runs Octopus's own JupyterLab."""
    variables: dict[str, str]


def container_for(launch: Launch, paths: Mapping[str, str | None], folder: str = "") -> Container:
    """Return the container that runs the work in `folder`. `paths` become PCM's variables."""
    work = launch.work
    alone = work.nodes == 1
    variables = launch.environment(
        **paths,
        num_nodes=str(work.nodes),
        node_rank="0" if alone else None,
        master_addr="127.0.0.1" if alone else None,
        master_port=_MASTER_PORT,
    )
    command = None
    if text := work.shell_text():
        steps = [] if alone else [_EXPORT_RANK_AND_MASTER]
        if folder:
            steps.append(f"cd {shlex.quote(f'./{folder}')} || exit")
        # The job's PATH is set last, because the container's own must find the shells, and the `cp`
        # with which Octopus copies the code.
        if (path := variables.pop("PATH", None)) is not None:
            steps.append(f"export PATH={shlex.quote(path)}")
        # A stop signals only the container's first process, so a script takes the shell's place.
        steps.append(text if work.command else f"exec {text}")
        command = _literal(_in_its_shell(work, "; ".join(steps)))
    return Container(command, {name: _literal(value) for name, value in variables.items()})


def _in_its_shell(work: Work, text: str) -> str:
    if work.command and work.shell == "bash":
        return f"exec bash -c {shlex.quote(text)}"
    # Octopus adds a space to the command of a job with code, which would spoil the last line of a
    # here-document.
    return f"{text}\n" if "\n" in text else text


def _literal(text: str) -> str:
    """Escape the text for the kubelet, which would expand `$(NAME)` and turn `$$` into `$`."""
    return re.sub(r"\$(?=[$(])", "$$", text)
