"""Builds the template of a Job's pods."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from pcm.domain.jobs.shell_outline import MAX_ARGUMENT_BYTES
from pcm.platforms import node_variables
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.kubernetes import objects, scripts
from pcm.platforms.kubernetes.mounts import CODE, Mounts
from pcm.platforms.kubernetes.offers import DEFAULT_CPU, DEFAULT_MEMORY_BYTES, NodeTarget
from pcm.platforms.kubernetes.pod_patch import merged
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.work_folders import WorkFolders
from pcm.platforms.pod_commands import escape_for_kubelet

# A pod's deadline includes the time to pull its image, and `max_runtime` does not, so this is added
# to the deadline.
PULL_ALLOWANCE = timedelta(hours=1)

_VISIBLE_CARDS = "NVIDIA_VISIBLE_DEVICES"
# Most images run as root, which `restricted` forbids, so a user has to be named.
RESTRICTED_POD = {
    "runAsNonRoot": True,
    "runAsUser": 1000,
    "runAsGroup": 1000,
    "seccompProfile": {"type": "RuntimeDefault"},
}
RESTRICTED_CONTAINER = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def pod_template(
    launch: Launch,
    settings: KubernetesSettings,
    labels: Mapping[str, str],
    folders: WorkFolders | None,
) -> dict[str, Any]:
    """Return PCM's defaults, then `pod_patch` over those, and over both what the job needs."""
    mounts = Mounts(launch.work, folders)
    patched = merged(_defaults(launch, settings), settings.pod_patch)
    pod: dict[str, Any] = merged(patched, _essentials(launch, settings, labels, mounts))
    if mounts.complaints():
        check = _check_container(pod["spec"]["containers"][0], mounts)
        pod["spec"]["initContainers"] = [*pod["spec"].get("initContainers", ()), check]
    return pod


def seconds(duration: timedelta) -> int:
    return math.ceil(duration.total_seconds())


def _defaults(launch: Launch, settings: KubernetesSettings) -> dict[str, Any]:
    container: dict[str, Any] = {
        "name": objects.CONTAINER,
        "env": [_variable("PYTHONUNBUFFERED", "1")],
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
    }
    spec: dict[str, Any] = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "containers": [container],
        # A container's own /dev/shm is 64 MiB, too little for PyTorch's data loaders.
        "volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}],
    }
    if settings.limits:
        container["resources"] = {"limits": _requests(launch)}
    if settings.security == "restricted":
        spec["securityContext"] = RESTRICTED_POD
        container["securityContext"] = RESTRICTED_CONTAINER
    if launch.work.nodes > 1:
        spec["affinity"] = _affinity_for_separate_nodes(launch.name)
    return {"spec": spec}


def _essentials(
    launch: Launch, settings: KubernetesSettings, labels: Mapping[str, str], mounts: Mounts
) -> dict[str, Any]:
    work, target = launch.work, NodeTarget.from_offer(launch.offer)
    if launch.offer.cards and not target.resource:
        raise Rejected("the spec has cards but names no resource; list it under `specs`")
    tolerated = [key for key in (target.resource, *settings.tolerations) if key]
    spec: dict[str, Any] = {
        "restartPolicy": "Never",
        "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
        "nodeSelector": {**settings.node_selector, **target.labels},
        "tolerations": [{"key": key, "operator": "Exists"} for key in tolerated],
        "containers": [_container(launch, settings, target, mounts)],
        "volumes": mounts.volumes(),
    }
    if work.max_runtime:
        spec["activeDeadlineSeconds"] = seconds(work.max_runtime + PULL_ALLOWANCE)
    if settings.runtime_class:
        spec["runtimeClassName"] = settings.runtime_class
    if target.without:
        spec["affinity"] = _affinity_without_labels(target.without)
    if work.nodes > 1:
        spec["subdomain"] = objects.NODES_SERVICE
        labels = {**labels, objects.SERVICE_LABEL: objects.NODES_SERVICE}
    return {"metadata": {"labels": labels}, "spec": spec}


def _container(
    launch: Launch, settings: KubernetesSettings, target: NodeTarget, mounts: Mounts
) -> dict[str, Any]:
    work, cards = launch.work, launch.offer.cards
    command = scripts.job_command(work, reports_outputs=mounts.has_default_output)
    environment = _environment(launch, settings, target, mounts)
    texts = {"command": command[-1]} | {
        f"variable {name}": f"{name}={value}" for name, value in environment.items()
    }
    for what, text in texts.items():
        if len(text.encode()) > MAX_ARGUMENT_BYTES:
            raise Rejected(f"the {what:.80} is 128 KiB or longer")
    variables = [
        _secret_variable(name, launch) if name in launch.secrets else _variable(name, text)
        for name, text in environment.items()
    ]
    if "PCM_NODE_RANK" not in environment:
        rank = {"fieldPath": f"metadata.annotations['{objects.RANK_ANNOTATION}']"}
        variables.append({"name": "PCM_NODE_RANK", "valueFrom": {"fieldRef": rank}})
    return {
        "name": objects.CONTAINER,
        "image": work.image,
        "command": [escape_for_kubelet(word) for word in command],
        "workingDir": CODE if work.code or work.workdir else None,
        "env": variables,
        "resources": {
            "requests": _requests(launch),
            "limits": {target.resource: str(cards)} if cards else {},
        },
        "volumeMounts": mounts.for_job(),
    }


def _environment(
    launch: Launch, settings: KubernetesSettings, target: NodeTarget, mounts: Mounts
) -> dict[str, str]:
    """Return the job's variables. With several nodes, each pod's rank is left to the kubelet."""
    namespace = launch.scope.get("namespace", settings.namespace)
    first_pod = f"{launch.name}-0.{objects.NODES_SERVICE}.{namespace}.svc"
    environment = launch.environment(
        **mounts.variables(),
        **{"master_addr": first_pod} | node_variables.known_in_advance(launch),
    )
    # NVIDIA's runtime gives a container the cards that this variable names, and NVIDIA's images set
    # it to all cards. So a job may not set it, and a job without cards has it cleared.
    if _VISIBLE_CARDS in environment:
        raise Rejected(f"env must not set {_VISIBLE_CARDS}, which would expose other jobs' cards")
    if not target.resource:
        environment[_VISIBLE_CARDS] = "void"
    return environment


def _check_container(main: Mapping[str, Any], mounts: Mounts) -> dict[str, Any]:
    """Return the init container that fails if a folder is missing, before the kubelet creates it.

    It has the job's image, so there is nothing more to pull. It also has the job's security
    settings, cores and memory, so whatever policy admits the job's container admits this one.
    """
    command = scripts.folder_check_command(mounts.complaints())
    return {
        **{
            key: main[key] for key in ("image", "imagePullPolicy", "securityContext") if key in main
        },
        "name": objects.CHECK_CONTAINER,
        "command": [escape_for_kubelet(word) for word in command],
        "env": [_variable(_VISIBLE_CARDS, "void")],
        "resources": {
            kind: {
                name: amount for name, amount in main["resources"][kind].items() if "/" not in name
            }
            for kind in ("requests", "limits")
        },
        "volumeMounts": mounts.for_check(),
    }


def _requests(launch: Launch) -> dict[str, str]:
    """Return the cores and memory that the job asks for.

    The spec is only the most that a job may ask for, so it is not requested whole. The job's own
    figures are minimums, so they become limits only with the setting `limits`.
    """
    work, offer = launch.work, launch.offer
    cpu = work.cpu or min(DEFAULT_CPU, offer.cpu or DEFAULT_CPU)
    memory = work.memory_bytes or min(DEFAULT_MEMORY_BYTES, offer.memory_bytes or math.inf)
    return {"cpu": f"{round(cpu * 1000)}m", "memory": str(memory)}


def _affinity_without_labels(labels: Sequence[str]) -> dict[str, Any]:
    terms = [{"matchExpressions": [{"key": key, "operator": "DoesNotExist"} for key in labels]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"nodeAffinity": required}


def _affinity_for_separate_nodes(name: str) -> dict[str, Any]:
    """Prefer a node for each pod, but let two share one rather than keep the job waiting."""
    term = {
        "labelSelector": {"matchLabels": {objects.NAME_LABEL: name}},
        "topologyKey": "kubernetes.io/hostname",
    }
    preferred = [{"weight": 100, "podAffinityTerm": term}]
    return {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}


def _variable(name: str, text: str) -> dict[str, object]:
    return {"name": name, "value": escape_for_kubelet(text)}


def _secret_variable(name: str, launch: Launch) -> dict[str, object]:
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": launch.name, "key": name}}}
