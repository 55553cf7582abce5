"""Builds the Job of a helper pod, through which the worker reaches one folder of a claim."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pcm.platforms.kubernetes import helper_scripts, objects, pods
from pcm.platforms.kubernetes.pod_patch import merged
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.pod_commands import escape_for_kubelet

LONGEST_TRANSFER = timedelta(hours=6)


@dataclass(frozen=True, kw_only=True)
class Target:
    """The folder that a helper is for. The kubelet creates it if it is missing."""

    helper: str
    """The name of the helper's Job. A repeated call finds the Job by it."""
    namespace: str
    claim: str
    folder: str
    read_only: bool = False


def helper_job(target: Target, settings: KubernetesSettings, prefix: str) -> dict[str, object]:
    """Return a Job that the cluster itself ends and deletes, even if the worker dies.

    It lacks the installation's label, so it is in none of the lists of PCM's jobs.
    """
    labels = {
        "app.kubernetes.io/managed-by": "pcm",
        objects.HELPER_LABEL: prefix,
        objects.NAME_LABEL: target.helper,
    }
    patched = merged(_defaults(settings), _applicable(settings.pod_patch))
    essentials = {"metadata": {"labels": labels}, "spec": _essentials(target, settings)}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": target.helper, "labels": labels},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": pods.seconds(LONGEST_TRANSFER),
            "ttlSecondsAfterFinished": 0,
            "template": merged(patched, essentials),
        },
    }


def _defaults(settings: KubernetesSettings) -> dict[str, Any]:
    container: dict[str, Any] = {"name": objects.CONTAINER}
    spec = {"enableServiceLinks": False, "containers": [container]}
    if settings.security == "restricted":
        spec["securityContext"] = pods.RESTRICTED_POD
        container["securityContext"] = pods.RESTRICTED_CONTAINER
    return {"spec": spec}


def _applicable(patch: dict[str, Any]) -> dict[str, Any]:
    """Return what a helper shares with jobs: its user, its nodes, and what policies ask of pods.

    It gets none of the patch's containers, volumes, variables or devices.
    """
    spec = patch.get("spec", {})
    main: dict[str, Any] = next(
        (each for each in spec.get("containers", ()) if each["name"] == objects.CONTAINER), {}
    )
    kept = ("securityContext", "imagePullPolicy")
    container = {key: value for key, value in main.items() if key in kept}
    container["resources"] = {
        kind: {name: size for name, size in sizes.items() if name == "ephemeral-storage"}
        for kind, sizes in (main.get("resources") or {}).items()
        if isinstance(sizes, dict)
    }
    left_out = ("initContainers", "volumes", "resourceClaims", "shareProcessNamespace")
    shared = {key: value for key, value in spec.items() if key not in left_out}
    return patch | {"spec": shared | {"containers": [{"name": objects.CONTAINER, **container}]}}


def _essentials(target: Target, settings: KubernetesSettings) -> dict[str, Any]:
    # Limits that equal the requests satisfy a quota on limits, and any ratio in a LimitRange.
    size = {"cpu": f"{round(settings.helper_cpu * 1000)}m", "memory": str(settings.helper_memory)}
    files = {"mountPath": helper_scripts.FILES, "subPath": target.folder}
    container = {
        "name": objects.CONTAINER,
        "image": settings.helper_image,
        "command": ["/bin/sh", "-c", escape_for_kubelet(helper_scripts.IDLE), "pcm"],
        "args": [str(helper_scripts.IDLE_SECONDS)],
        "resources": {"requests": size, "limits": size},
        "volumeMounts": [
            {"name": "files", "readOnly": target.read_only, **files},
            {"name": "scratch", "mountPath": helper_scripts.SCRATCH},
        ],
    }
    return {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
        "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
        "nodeSelector": settings.node_selector,
        "tolerations": [{"key": key, "operator": "Exists"} for key in settings.tolerations],
        "containers": [container],
        "volumes": [
            {"name": "files", "persistentVolumeClaim": {"claimName": target.claim}},
            {"name": "scratch", "emptyDir": {}},
        ],
    }
