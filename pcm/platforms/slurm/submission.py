"""Turns a launch into a batch script and the request that submits it."""

import math
import posixpath
from collections.abc import Mapping
from datetime import timedelta
from shlex import quote

from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.slurm.jobs import MARK
from pcm.platforms.slurm.logs import log_path
from pcm.platforms.slurm.machines import MIB
from pcm.platforms.slurm.settings import SlurmSettings

# Linux's limit on one argument or variable, less the NUL that ends it.
MAX_ARGUMENT_BYTES = 128 * 1024 - 1

_PATH = Syntax(
    pattern=r"(?s)(?![A-Za-z0-9]+://|~).+",
    description="a path on the cluster (absolute, or relative to the job's folder)",
)
ABILITIES = KindAbilities(
    carries=frozenset(
        {"code", "script", "command", "params", "env"}
        | {"dataset", "model", "output", "resources.nodes"}
    ),
    needs=(("script", "command"),),
    syntax=dict.fromkeys(("code", "dataset", "model", "output"), _PATH),
)


def submit_body(
    launch: Launch, settings: SlurmSettings, work_dir: str, version: int
) -> dict[str, object]:
    """Raises `Rejected` for a job that could not start."""
    work, gres = launch.work, launch.offer.detail.get("gres")
    cpus = math.ceil(work.cpu or 1)
    memory = math.ceil(work.memory_bytes / MIB) if work.memory_bytes else None
    minutes = _minutes(launch)
    environment = _environment(launch, settings.username, work_dir)
    script = _script(launch, settings.setup, work_dir, cpus)
    job = {
        "name": launch.name,
        "comment": MARK + launch.name,
        "partition": launch.offer.queue or settings.partition,
        "account": settings.account,
        "tasks": work.nodes,
        "tasks_per_node": 1,
        "cpus_per_task": cpus,
        "current_working_directory": work_dir,
        "standard_output": log_path(work_dir, launch.name, "%j"),
    }
    # Slurm would run a job again after a node's failure. That is for `retries` to decide.
    if version < 40:
        job |= {"nodes": work.nodes, "gres": gres, "no_requeue": True}
        job |= {"memory_per_node": memory, "time_limit": minutes}
        return {"script": script, "job": _given(job) | {"environment": environment}}
    modern = {
        "script": script,
        "environment": [f"{name}={value}" for name, value in environment.items()],
        "minimum_nodes": work.nodes,
        "maximum_nodes": work.nodes,
        "tres_per_node": gres and f"gres/{gres}",
        "requeue": False,
        "memory_per_node": memory and {"set": True, "number": memory},
        "time_limit": minutes and {"set": True, "number": minutes},
    }
    return {"job": _given(job | modern)}


def _minutes(launch: Launch) -> int | None:
    if launch.work.max_runtime is None:
        return None
    # A minute over, so that PCM's own stop comes first: Slurm's would count as a job's failure.
    minutes = math.ceil(launch.work.max_runtime / timedelta(minutes=1)) + 1
    # A job that asks for more than its partition allows would wait for ever.
    return min(minutes, int(launch.offer.detail.get("max_minutes", minutes)))


def _environment(launch: Launch, username: str, work_dir: str) -> dict[str, str]:
    work = launch.work
    paths = {
        field: _locate(field, references[0], launch)
        for field, references in (("dataset", work.datasets), ("model", work.models))
        if references
    }
    # A job that comes through slurmrestd inherits nothing.
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "USER": username,
        "LOGNAME": username,
        "PYTHONUNBUFFERED": "1",
        **launch.environment(**paths, output=_output(launch, work_dir)),
    }
    for name, value in environment.items():
        _check_argument(f"the variable {name!r}", f"{name}={value}")
    return environment


def _script(launch: Launch, setup: str, work_dir: str, cpus: int) -> str:
    work = launch.work
    line = work.shell_line()
    if line is None:
        raise Rejected("the job needs a script or a command")
    line = f'command -v python >/dev/null || python() {{ python3 "$@"; }}\n{line}'
    _check_argument("the command", line)
    if work.code:
        enter = f"cd {quote(_locate('code', work.code, launch))}"
    else:
        own = quote(posixpath.join(work_dir, launch.name))
        enter = f"mkdir -p {own} && cd {own}"
        if launch.folder:
            enter = f"cd {quote(launch.folder)} 2>/dev/null || {{ {enter}; }}"
    srun = f"srun --export=ALL --cpus-per-task={cpus} --kill-on-bad-exit " if work.nodes > 1 else ""
    lines = (
        "#!/bin/bash",
        "export HOME=${HOME:-$(echo ~)}",
        setup and f"{{ :\n{setup}\n}} || exit",
        f"mkdir -p {quote(_output(launch, work_dir))} || exit",
        f"{enter} || exit",
        f"exec {srun}/bin/bash -c {quote(line)}",
    )
    return "".join(f"{each}\n" for each in lines if each)


def _output(launch: Launch, work_dir: str) -> str:
    if launch.work.output:
        return _locate("output", launch.work.output, launch)
    return posixpath.join(work_dir, launch.name, "output")


def _locate(field: str, reference: str, launch: Launch) -> str:
    location = posixpath.join(launch.folder or "", reference)
    if not posixpath.isabs(location):
        raise Rejected(f"{field}: the job has no folder, so {reference} must be an absolute path")
    _check_argument(field, location)
    return location


def _check_argument(what: str, text: str) -> None:
    if "\0" in text or len(text.encode(errors="replace")) > MAX_ARGUMENT_BYTES:
        raise Rejected(f"{what} contains a NUL or is longer than {MAX_ARGUMENT_BYTES:,} bytes")


def _given(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
