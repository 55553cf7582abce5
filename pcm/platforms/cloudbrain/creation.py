"""Says which fields each kind of job may use on CloudBrain, and builds its create request."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from math import ceil

from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.transfers.outputs import Folder
from pcm.platforms import node_variables
from pcm.platforms.cloudbrain import notebooks
from pcm.platforms.cloudbrain.files import REMEDY, SECRETS_FILE, Mount
from pcm.platforms.cloudbrain.settings import HOST_PATH
from pcm.platforms.contract import Launch
from pcm.platforms.errors import QueueRejected
from pcm.platforms.pod_commands import escape_for_kubelet, stoppable_line

ROLE = "task1"
_MIB = 2**20
_DEFAULT_SHARED_MEMORY = 64 * _MIB
_FOLDERS: dict[Field, str] = {
    "code": "/code",
    "dataset": "/dataset",
    "model": "/pretrainmodel",
    "output": "/model",
}
_HOST_PATH = Syntax(
    pattern=HOST_PATH,
    description="an absolute path on the cluster's hosts (with no . or .. segment)",
)
_NEED_SHARED_FOLDER: tuple[Field, ...] = ("workdir", "secrets", "inputs", "resume")
_NOTEBOOK = KindAbilities(
    carries=frozenset({"image", "env", *_FOLDERS}),
    needs=(("image",),),
    several=frozenset({"dataset", "model"}),
    syntax={
        "image": Syntax(pattern=r"\S+", description="an image's full address"),
        **dict.fromkeys(_FOLDERS, _HOST_PATH),
    },
    unique_names=False,
    remedies=dict.fromkeys(_NEED_SHARED_FOLDER, REMEDY),
)
_BATCH = _NOTEBOOK.model_copy(
    update={
        "carries": _NOTEBOOK.carries | {"script", "command", "shell", "params", "setup"},
        "needs": (("image",), ("script", "command")),
    }
)
ABILITIES = Abilities(
    kinds={**dict.fromkeys(BATCH_KINDS, _BATCH), Kind.NOTEBOOK: _NOTEBOOK},
    extras=frozenset({"load", "images", "notebook_token"}),
    # A log line has to be shipped and indexed before a search finds it.
    log_lag=timedelta(seconds=10),
)
ABILITIES_WITH_SHARED_FOLDER = ABILITIES.model_copy(
    update={
        "kinds": {
            kind: able.model_copy(
                update={"carries": able.carries.union(_NEED_SHARED_FOLDER), "remedies": {}}
            )
            for kind, able in ABILITIES.kinds.items()
        },
        "collects": frozenset(Folder),
        "keeps_checkpoints": True,
    }
)


def create_body(
    launch: Launch, notebook_command: str, shared: Sequence[Mount]
) -> dict[str, object]:
    """Return the request. `shared` has the job's folders in the shared folder."""
    work, offer = launch.work, launch.offer
    mounts = [*_named_mounts(work), *shared]
    if not (offer.queue and offer.cpu and offer.memory_bytes):
        raise QueueRejected("the spec must give a queue, cores and memory")
    shared_memory = offer.shared_memory_bytes or min(_DEFAULT_SHARED_MEMORY, offer.memory_bytes)
    role = {
        "name": ROLE,
        "taskNumber": 1,
        "minSucceededTaskCount": 1,
        "minFailedTaskCount": 1,
        "cpuNumber": ceil(offer.cpu),
        "gpuNumber": offer.cards,
        "memoryMB": ceil(offer.memory_bytes / _MIB),
        "shmMB": ceil(shared_memory / _MIB),
        "command": escape_for_kubelet(_command(launch, notebook_command, shared)),
        "needIBDevice": False,
        "isMainRole": False,
        "useNNI": False,
    }
    return {
        "jobName": launch.name,
        "image": work.image,
        "gpuType": offer.queue,
        # CloudBrain must not retry. PCM makes each retry itself, as a new attempt.
        "retryCount": 0,
        "taskRoles": [role],
        "volumes": [
            {"hostPath": {"path": x.host_path, "mountPath": x.path, "readOnly": x.read_only}}
            for x in mounts
        ],
    }


def _command(launch: Launch, notebook_command: str, shared: Sequence[Mount]) -> str:
    """Return the shell line, which also carries the variables and parameters.

    CloudBrain has no field for either. The program comes last, because the server appends a
    notebook's base URL to the line.
    """
    work = launch.work
    paths = {
        "dataset": _FOLDERS["dataset"] if work.datasets else None,
        "model": _FOLDERS["model"] if work.models else None,
        "output": _FOLDERS["output"] if work.output else None,
    } | {mount.variable: mount.path for mount in shared if mount.variable}
    environment = replace(launch, secrets={}).environment(
        **node_variables.known_in_advance(launch), **paths
    )
    export = shlex.join(["export", *(f"{name}={value}" for name, value in environment.items())])
    steps = [f"cd {_FOLDERS['code']} || exit", export] if work.code or work.workdir else [export]
    if launch.secrets:
        steps.append(f". {SECRETS_FILE} || exit")
    if work.kind is Kind.NOTEBOOK:
        return "; ".join([*steps, notebooks.with_new_token(notebook_command)])
    return stoppable_line(work, steps)


def _named_mounts(work: Work) -> Iterator[Mount]:
    references = work.references()
    for field, folder in _FOLDERS.items():
        paths = references.get(field, ())
        for index, path in enumerate(paths):
            mount_path = f"{folder}/{index}" if len(paths) > 1 else folder
            yield Mount(path, mount_path, read_only=field in ("dataset", "model"))
