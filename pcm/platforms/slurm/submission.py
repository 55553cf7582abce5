"""Turns a launch into the request that submits it."""

import math
import posixpath
from collections.abc import Mapping
from datetime import timedelta

from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.shared_folder.names import (
    OUTPUT,
    FolderNames,
    path_in_workdir,
    staged_inputs,
    staged_workdir,
)
from pcm.platforms.slurm.batch_script import batch_script, check_argument, starting_environment
from pcm.platforms.slurm.jobs import COMMENT_PREFIX
from pcm.platforms.slurm.limits import Demand
from pcm.platforms.slurm.logs import log_path
from pcm.platforms.slurm.resources import parse_gres
from pcm.platforms.slurm.settings import SlurmSettings
from pcm.platforms.slurm.specs import DEFAULT_CPUS, MIB

_PATH_SYNTAX = Syntax(
    pattern=r"(?s)(?![A-Za-z0-9]+://|~).+",
    description="a path on the cluster (absolute, or relative to the job's folder)",
)
ABILITIES = KindAbilities(
    carries=frozenset(
        {"code", "script", "command", "shell", "params", "env"}
        | {"dataset", "model", "output", "resources.nodes"}
        | {"workdir", "setup", "secrets", "inputs", "resume"}
    ),
    needs=(("script", "command"),),
    syntax=dict.fromkeys(("code", "dataset", "model", "output"), _PATH_SYNTAX),
)


def submit_body(
    launch: Launch, settings: SlurmSettings, folders: FolderNames, version: int
) -> dict[str, object]:
    """Return the body of a submit in this version of the API.

    Raises `Rejected` for a job that could not start.
    """
    work, gres = launch.work, launch.offer.detail.get("gres")
    demand = demand_of(launch)
    cpus, memory, minutes = demand.per_node["cpu"], demand.per_node.get("mem"), demand.minutes
    if launch.over_http and work.script and not (work.command or work.code):
        # Without a folder, the job would wait in Slurm's queue only to fail in an empty one.
        _resolve_path("script", work.script, launch)
    paths = _paths(launch, folders)
    environment = starting_environment(launch, settings.username, paths)
    script = batch_script(
        launch,
        setup=settings.setup,
        folders=folders,
        code=_resolve_path("code", work.code, launch) if work.code else staged_workdir(launch),
        output=paths["output"],
        cpus=cpus,
    )
    excluded = launch.offer.detail.get("excluded_nodes")
    job = {
        "name": launch.name,
        "comment": COMMENT_PREFIX + launch.name,
        "partition": launch.offer.queue or settings.partition,
        "account": settings.account,
        "qos": settings.qos,
        "constraints": settings.constraint,
        "reservation": settings.reservation,
        "tasks": work.nodes,
        "tasks_per_node": 1,
        "cpus_per_task": cpus,
        "current_working_directory": folders.root,
        "standard_output": log_path(folders.root, launch.name, "%j"),
    }
    # By default Slurm runs a job again after a node fails. Both forms turn that off, so that the
    # job's `retries` decides.
    if version < 40:
        job |= {"nodes": work.nodes, "gres": gres, "exclude_nodes": excluded, "no_requeue": True}
        job |= {"memory_per_node": memory, "time_limit": minutes}
        return {"script": script, "job": _without_none(job) | {"environment": environment}}
    v40_fields = {
        "script": script,
        "environment": [f"{name}={value}" for name, value in environment.items()],
        "minimum_nodes": work.nodes,
        "maximum_nodes": work.nodes,
        "tres_per_node": gres and f"gres/{gres}",
        "excluded_nodes": excluded and excluded.split(","),
        "requeue": False,
        "memory_per_node": memory and {"set": True, "number": memory},
        "time_limit": minutes and {"set": True, "number": minutes},
    }
    body: dict[str, object] = {"job": _without_none(job | v40_fields)}
    # Slurm 23.11.0 to 23.11.4 insist on a script at the top level, which v0.0.41 deprecates.
    return body | {"script": script} if version == 40 else body


def demand_of(launch: Launch) -> Demand:
    work = launch.work
    per_node = {"cpu": math.ceil(work.cpu or DEFAULT_CPUS)}
    if work.memory_bytes:
        per_node["mem"] = math.ceil(work.memory_bytes / MIB)
    for gres, count in parse_gres(launch.offer.detail.get("gres", "")).items():
        per_node[f"gres/{gres.name}"] = count
        if gres.type:
            per_node[f"gres/{gres.name}:{gres.type}"] = count
    return Demand(_time_limit_minutes(launch), work.nodes, per_node)


def _time_limit_minutes(launch: Launch) -> int | None:
    if launch.work.max_runtime is None:
        return None
    # The limit is a minute longer, so that PCM's own stop comes first. A job that Slurm stopped
    # would count as having failed by itself.
    minutes = math.ceil(launch.work.max_runtime / timedelta(minutes=1)) + 1
    # Slurm leaves a job waiting for ever if it asks for more time than is allowed. Placement
    # chooses such a spec only if no other allows the time, and the user is then warned.
    return min(minutes, int(launch.offer.detail.get("max_minutes", minutes)))


def _paths(launch: Launch, folders: FolderNames) -> dict[str, str]:
    """Return the job's output and checkpoint, and any inputs, dataset and model."""
    work = launch.work
    given = {"dataset": work.datasets, "model": work.models, "output": (work.output,)}
    own = {"output": folders.path(launch.name, OUTPUT), "checkpoint": folders.checkpoint(launch)}
    return (
        own
        | staged_inputs(launch)
        | {
            field: _resolve_path(field, references[0], launch)
            for field, references in given.items()
            if references and references[0]
        }
    )


def _resolve_path(field: str, reference: str, launch: Launch) -> str:
    """Return an absolute path on the cluster.

    A relative one starts from the staged `workdir`, or else from the job's folder.
    """
    if not posixpath.isabs(reference) and (workdir := staged_workdir(launch)):
        location = path_in_workdir(field, reference, workdir)
    else:
        location = posixpath.join(launch.folder or "", reference)
    if not posixpath.isabs(location):
        raise Rejected(f"{field}: the job has no folder, so {reference} must be an absolute path")
    check_argument(field, location)
    return location


def _without_none(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
