"""Says which fields a job may use, and builds its Job and the patch that ends it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.kubernetes import objects
from pcm.platforms.kubernetes.names import OBJECT_NAME
from pcm.platforms.kubernetes.objects import Job, Outcome, Pod
from pcm.platforms.kubernetes.outcomes import first_start
from pcm.platforms.kubernetes.pods import pod_template, seconds
from pcm.platforms.kubernetes.settings import KubernetesSettings

# etcd refuses a large object with a 500, which would leave the outcome unknown. So a large Job is
# rejected before it is sent.
MAX_MANIFEST_BYTES = 512 * 1024

_CLAIM_SYNTAX = Syntax(
    pattern=rf"{OBJECT_NAME}(/(?!\.\.(/|$))[^/\x00]+)*/?",
    description="a volume claim's name or claim/folder",
)
ABILITIES = KindAbilities(
    carries=frozenset(
        {
            "image",
            "code",
            "script",
            "command",
            "shell",
            "dataset",
            "model",
            "output",
            "params",
            "env",
            "resources.nodes",
        }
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
# An evicted pod is deleted, and the reason goes with it. This rule has the controller write the
# reason into the Job's condition.
_FAIL_ON_DISRUPTION = {
    "action": "FailJob",
    "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}],
}


def job_manifest(launch: Launch, settings: KubernetesSettings, prefix: str) -> dict[str, object]:
    """Return the Job for a launch that has already been checked against `ABILITIES`."""
    labels = {
        "app.kubernetes.io/managed-by": "pcm",
        objects.INSTALLATION_LABEL: prefix,
        objects.NAME_LABEL: launch.name,
        objects.KIND_LABEL: launch.work.kind.value,
    }
    spec: dict[str, object] = {
        # Kubernetes must not retry. PCM makes each retry itself, as a new attempt. With several
        # nodes, this also makes the first pod that fails end all the others.
        "backoffLimit": 0,
        "podFailurePolicy": {"rules": [_FAIL_ON_DISRUPTION]},
        "template": pod_template(launch, settings, labels),
    }
    if settings.keep_ended:
        spec["ttlSecondsAfterFinished"] = seconds(settings.keep_ended)
    if (nodes := launch.work.nodes) > 1:
        spec |= {"completionMode": "Indexed", "completions": nodes, "parallelism": nodes}
    manifest: dict[str, object] = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": launch.name, "labels": labels},
        "spec": spec,
    }
    if len(json.dumps(manifest, ensure_ascii=False).encode()) > MAX_MANIFEST_BYTES:
        raise Rejected(f"the command and env together exceed {MAX_MANIFEST_BYTES // 1024} KiB")
    return manifest


def trial_pod(job: Mapping[str, Any]) -> dict[str, object]:
    """Return a pod like those that this Job's controller will make."""
    template = job["spec"]["template"]
    metadata = {**template["metadata"], "name": job["metadata"]["name"]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def stop_patch(job: Job, pods: Sequence[Pod], outcome: Outcome | None) -> dict[str, object]:
    """Return a patch that makes the Job controller delete the pods and end the Job.

    The Job stays as the record of the attempt. Deleting it would lose that record and free its
    name. Suspending it could be undone, which would run the work again. The start time, and the
    outcome if the work has one, are copied to annotations, because they would go with the pods.
    """
    annotations = {objects.STOP_ANNOTATION: "true"}
    if started_at := first_start(pods, job.metadata.annotations.started_at):
        annotations[objects.STARTED_ANNOTATION] = started_at.isoformat()
    if outcome:
        annotations[objects.OUTCOME_ANNOTATION] = outcome.model_dump_json(exclude_none=True)
    return {
        # With the uid, the patch fails if the name has passed to another Job.
        "metadata": {"uid": job.metadata.uid, "annotations": annotations},
        "spec": {"parallelism": 0, "activeDeadlineSeconds": 1},
    }
