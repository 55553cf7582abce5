"""Turns a launch into a batch script and the request that submits it."""

import math
import posixpath
from collections.abc import Mapping
from datetime import timedelta
from shlex import quote

from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.slurm.jobs import COMMENT_PREFIX
from pcm.platforms.slurm.logs import log_path
from pcm.platforms.slurm.settings import SlurmSettings
from pcm.platforms.slurm.specs import MIB

# This is Linux's limit on one argument or variable, less the NUL that ends it.
MAX_ARGUMENT_BYTES = 128 * 1024 - 1

_PATH_SYNTAX = Syntax(
    pattern=r"(?s)(?![A-Za-z0-9]+://|~).+",
    description="a path on the cluster (absolute, or relative to the job's folder)",
)
ABILITIES = KindAbilities(
    carries=frozenset(
        {"code", "script", "command", "params", "env"}
        | {"dataset", "model", "output", "resources.nodes"}
    ),
    needs=(("script", "command"),),
    syntax=dict.fromkeys(("code", "dataset", "model", "output"), _PATH_SYNTAX),
)


def submit_body(
    launch: Launch, settings: SlurmSettings, work_dir: str, version: int
) -> dict[str, object]:
    """Return the body of a submit in this version of the API.

    Raises `Rejected` for a job that could not start.
    """
    work, gres = launch.work, launch.offer.detail.get("gres")
    cpus = math.ceil(work.cpu or 1)
    memory = math.ceil(work.memory_bytes / MIB) if work.memory_bytes else None
    minutes = _time_limit_minutes(launch)
    environment = _environment(launch, settings.username, work_dir)
    script = _batch_script(launch, settings.setup, work_dir, cpus)
    job = {
        "name": launch.name,
        "comment": COMMENT_PREFIX + launch.name,
        "partition": launch.offer.queue or settings.partition,
        "account": settings.account,
        "tasks": work.nodes,
        "tasks_per_node": 1,
        "cpus_per_task": cpus,
        "current_working_directory": work_dir,
        "standard_output": log_path(work_dir, launch.name, "%j"),
    }
    # By default Slurm runs a job again after a node fails. Both forms turn that off, so that the
    # job's `retries` decides.
    if version < 40:
        job |= {"nodes": work.nodes, "gres": gres, "no_requeue": True}
        job |= {"memory_per_node": memory, "time_limit": minutes}
        return {"script": script, "job": _without_none(job) | {"environment": environment}}
    v40_fields = {
        "script": script,
        "environment": [f"{name}={value}" for name, value in environment.items()],
        "minimum_nodes": work.nodes,
        "maximum_nodes": work.nodes,
        "tres_per_node": gres and f"gres/{gres}",
        "requeue": False,
        "memory_per_node": memory and {"set": True, "number": memory},
        "time_limit": minutes and {"set": True, "number": minutes},
    }
    return {"job": _without_none(job | v40_fields)}


def _time_limit_minutes(launch: Launch) -> int | None:
    if launch.work.max_runtime is None:
        return None
    # The limit is a minute longer, so that PCM's own stop comes first. A job that Slurm stopped
    # would count as having failed by itself.
    minutes = math.ceil(launch.work.max_runtime / timedelta(minutes=1)) + 1
    # Slurm leaves a job waiting for ever if it asks for more time than its partition allows.
    return min(minutes, int(launch.offer.detail.get("max_minutes", minutes)))


def _environment(launch: Launch, username: str, work_dir: str) -> dict[str, str]:
    work = launch.work
    paths = {
        field: _resolve_path(field, references[0], launch)
        for field, references in (("dataset", work.datasets), ("model", work.models))
        if references
    }
    # A job submitted through slurmrestd inherits no variables, so the basic ones are set here.
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "USER": username,
        "LOGNAME": username,
        "PYTHONUNBUFFERED": "1",
        **launch.environment(**paths, output=_output_folder(launch, work_dir)),
    }
    for name, value in environment.items():
        _check_argument(f"the variable {name!r}", f"{name}={value}")
    return environment


def _batch_script(launch: Launch, setup: str, work_dir: str, cpus: int) -> str:
    work = launch.work
    line = work.shell_line()
    if line is None:
        raise Rejected("the job needs a script or a command")
    line = f'command -v python >/dev/null || python() {{ python3 "$@"; }}\n{line}'
    _check_argument("the command", line)
    if work.code:
        change_folder = f"cd {quote(_resolve_path('code', work.code, launch))}"
    else:
        own_folder = quote(posixpath.join(work_dir, launch.name))
        change_folder = f"mkdir -p {own_folder} && cd {own_folder}"
        if launch.folder:
            change_folder = f"cd {quote(launch.folder)} 2>/dev/null || {{ {change_folder}; }}"
    srun = f"srun --export=ALL --cpus-per-task={cpus} --kill-on-bad-exit " if work.nodes > 1 else ""
    lines = (
        "#!/bin/bash",
        "export HOME=${HOME:-$(echo ~)}",
        setup and f"{{ :\n{setup}\n}} || exit",
        f"mkdir -p {quote(_output_folder(launch, work_dir))} || exit",
        f"{change_folder} || exit",
        f"exec {srun}/bin/bash -c {quote(line)}",
    )
    return "".join(f"{each}\n" for each in lines if each)


def _output_folder(launch: Launch, work_dir: str) -> str:
    if launch.work.output:
        return _resolve_path("output", launch.work.output, launch)
    return posixpath.join(work_dir, launch.name, "output")


def _resolve_path(field: str, reference: str, launch: Launch) -> str:
    """Return an absolute path on the cluster. A relative one starts from the job's folder."""
    location = posixpath.join(launch.folder or "", reference)
    if not posixpath.isabs(location):
        raise Rejected(f"{field}: the job has no folder, so {reference} must be an absolute path")
    _check_argument(field, location)
    return location


def _check_argument(what: str, text: str) -> None:
    if "\0" in text or len(text.encode(errors="replace")) > MAX_ARGUMENT_BYTES:
        raise Rejected(f"{what} contains a NUL or is longer than {MAX_ARGUMENT_BYTES:,} bytes")


def _without_none(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
