"""Says which fields a job may use, and builds its Job and the patch that stops it."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from pcm.domain.jobs.work import Work
from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.kubernetes import objects
from pcm.platforms.kubernetes.names import OBJECT_NAME
from pcm.platforms.kubernetes.objects import Job, Pod
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.specs import NodeTarget

DEFAULT_CPU = 1
DEFAULT_MEMORY_BYTES = 2**30
# Linux starts no program with a longer argument or variable.
MAX_TEXT_BYTES = 128 * 1024 - 1
_VISIBLE_CARDS = "NVIDIA_VISIBLE_DEVICES"
# etcd refuses a large object with a 500, which would leave the outcome unknown. So a large Job is
# rejected before it is sent.
MAX_MANIFEST_BYTES = 512 * 1024
# A pod's deadline includes the time to pull its image, and `max_runtime` does not, so this is added
# to the deadline.
PULL_ALLOWANCE = timedelta(hours=1)

_CLAIM_SYNTAX = Syntax(
    pattern=rf"{OBJECT_NAME}(/(?!\.\.(/|$))[^/\x00]+)*/?",
    description="a volume claim's name or claim/folder",
)
ABILITIES = KindAbilities(
    carries=frozenset(
        {"image", "code", "script", "command", "dataset", "model", "output", "params", "env"}
    ),
    needs=(("image",), ("script", "command")),
    several=frozenset({"dataset", "model"}),
    syntax={
        "image": Syntax(pattern=r"[!-~]+", description="an image name without spaces"),
        "code": _CLAIM_SYNTAX,
        "dataset": _CLAIM_SYNTAX,
        "model": _CLAIM_SYNTAX,
        "output": _CLAIM_SYNTAX,
    },
    unique_names=True,
)


def job_manifest(launch: Launch, settings: KubernetesSettings, prefix: str) -> dict[str, object]:
    """Return the Job for a launch that has already been checked against `ABILITIES`."""
    labels = {
        "app.kubernetes.io/managed-by": "pcm",
        objects.INSTALLATION_LABEL: prefix,
        objects.NAME_LABEL: launch.name,
        objects.KIND_LABEL: launch.work.kind.value,
    }
    spec = {
        # Kubernetes must not retry. PCM makes each retry itself, as a new attempt.
        "backoffLimit": 0,
        "ttlSecondsAfterFinished": _seconds(settings.keep_ended),
        "template": {"metadata": {"labels": labels}, "spec": _pod_spec(launch, settings)},
    }
    manifest: dict[str, object] = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": launch.name, "labels": labels},
        "spec": _without_none(spec),
    }
    if len(json.dumps(manifest, ensure_ascii=False).encode()) > MAX_MANIFEST_BYTES:
        raise Rejected(f"the command and env together exceed {MAX_MANIFEST_BYTES // 1024} KiB")
    return manifest


def stop_patch(job: Job, pods: Sequence[Pod]) -> dict[str, object]:
    """Return a patch that makes the Job controller delete the pods and end the Job.

    The Job stays as the record of the attempt. Deleting it would lose that record and free its
    name. Suspending it could be undone, which would run the work again. The start time is copied to
    an annotation, because it would be lost with the pods.
    """
    annotations = {objects.STOP_ANNOTATION: "true"}
    if starts := [pod.started_at for pod in pods if pod.started_at]:
        annotations[objects.STARTED_ANNOTATION] = min(starts).isoformat()
    return {
        # With the uid, the patch fails if the name has passed to another Job.
        "metadata": {"uid": job.metadata.uid, "annotations": annotations},
        "spec": {"parallelism": 0, "activeDeadlineSeconds": 1},
    }


@dataclass(frozen=True)
class _Mount:
    claim: str
    folder: str
    path: str
    read_only: bool


def _pod_spec(launch: Launch, settings: KubernetesSettings) -> dict[str, object]:
    work, target = launch.work, NodeTarget.from_offer(launch.offer)
    if launch.offer.cards and not target.resource:
        raise Rejected("the spec has cards but names no resource; list it under `specs`")
    mounts = list(_mounts(work))
    # The kubelet never starts a pod that names a claim twice, so each claim gets one volume.
    claims = dict.fromkeys(mount.claim for mount in mounts)
    volumes = {claim: f"claim-{index}" for index, claim in enumerate(claims)}
    tolerated = [key for key in (target.resource, *settings.tolerations) if key]
    return _without_none(
        {
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "activeDeadlineSeconds": _seconds(
                work.max_runtime + PULL_ALLOWANCE if work.max_runtime else None
            ),
            "runtimeClassName": settings.runtime_class,
            "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
            "nodeSelector": {**settings.node_selector, **target.labels},
            "affinity": _affinity_without_labels(target.without) if target.without else None,
            "tolerations": [{"key": key, "operator": "Exists"} for key in tolerated],
            "containers": [_container(launch, target, mounts, volumes)],
            "volumes": [
                # A container's own /dev/shm is 64 MiB, too little for PyTorch's data loaders.
                {"name": "shm", "emptyDir": {"medium": "Memory"}},
                *(
                    {"name": name, "persistentVolumeClaim": {"claimName": claim}}
                    for claim, name in volumes.items()
                ),
            ],
        }
    )


def _container(
    launch: Launch, target: NodeTarget, mounts: Sequence[_Mount], volumes: Mapping[str, str]
) -> dict[str, object]:
    work = launch.work
    line = work.shell_line() or ""
    environment = {"PYTHONUNBUFFERED": "1"} | launch.environment(
        dataset="/dataset" if work.datasets else None,
        model="/model" if work.models else None,
        output="/output" if work.output else None,
    )
    # NVIDIA's runtime gives a container the cards that this variable names, and NVIDIA's images set
    # it to all cards. So a job may not set it, and a job without cards has it cleared.
    if _VISIBLE_CARDS in environment:
        raise Rejected(f"env must not set {_VISIBLE_CARDS}, which would expose other jobs' cards")
    if not target.resource:
        environment[_VISIBLE_CARDS] = "void"
    texts = {"command": line} | {
        f"variable {name}": f"{name}={value}" for name, value in environment.items()
    }
    for what, text in texts.items():
        if len(text.encode()) > MAX_TEXT_BYTES:
            raise Rejected(f"the {what:.80} is 128 KiB or longer")
    return _without_none(
        {
            "name": objects.CONTAINER,
            "image": work.image,
            "command": ["/bin/sh", "-c", _escape_dollars(line)],
            "workingDir": "/code" if work.code else None,
            "env": [
                {"name": name, "value": _escape_dollars(text)} for name, text in environment.items()
            ],
            "resources": _resources(launch, target),
            "volumeMounts": [
                {"name": "shm", "mountPath": "/dev/shm"},
                *(
                    {
                        "name": volumes[mount.claim],
                        "subPath": mount.folder,
                        "mountPath": mount.path,
                        "readOnly": mount.read_only,
                    }
                    for mount in mounts
                ),
            ],
        }
    )


def _resources(launch: Launch, target: NodeTarget) -> dict[str, object]:
    """Return requests for the cores and memory that the job asks for, and a limit for its cards.

    The spec is only the most that a job may ask for, so it is not requested whole. The job's own
    figures are minimums, so they are not set as limits.
    """
    work, offer = launch.work, launch.offer
    cpu = work.cpu or min(DEFAULT_CPU, offer.cpu or DEFAULT_CPU)
    memory = work.memory_bytes or min(DEFAULT_MEMORY_BYTES, offer.memory_bytes or math.inf)
    return {
        "requests": {"cpu": f"{round(cpu * 1000)}m", "memory": str(memory)},
        "limits": {target.resource: str(offer.cards)} if offer.cards else {},
    }


def _mounts(work: Work) -> Iterator[_Mount]:
    references = work.references()
    for field in ("code", "dataset", "model", "output"):
        values = references.get(field, ())
        for index, reference in enumerate(values):
            claim, _, folder = reference.partition("/")
            path = f"/{field}/{index}" if len(values) > 1 else f"/{field}"
            yield _Mount(claim, folder.rstrip("/"), path, field in ("dataset", "model"))


def _affinity_without_labels(labels: Sequence[str]) -> dict[str, object]:
    terms = [{"matchExpressions": [{"key": key, "operator": "DoesNotExist"} for key in labels]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"nodeAffinity": required}


def _escape_dollars(text: str) -> str:
    """Double each `$`, so that the text arrives unchanged.

    The kubelet expands `$(NAME)` in commands and variables, and turns each `$$` into `$`.
    """
    return text.replace("$", "$$")


def _seconds(duration: timedelta | None) -> int | None:
    return math.ceil(duration.total_seconds()) if duration else None


def _without_none(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
