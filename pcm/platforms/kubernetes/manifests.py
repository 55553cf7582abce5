"""Says which fields a job may use, and builds its Job and the patch that ends it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pcm.domain.jobs.work import Field
from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.kubernetes import objects
from pcm.platforms.kubernetes.names import OBJECT_NAME
from pcm.platforms.kubernetes.objects import Job, Outcome, Pod
from pcm.platforms.kubernetes.outcomes import first_start
from pcm.platforms.kubernetes.pods import pod_template, seconds
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.work_folders import WorkFolders

# etcd refuses a large object with a 500, which would leave the outcome unknown. So a large Job is
# rejected before it is sent.
MAX_MANIFEST_BYTES = 512 * 1024

_IN_CLAIMS: tuple[Field, ...] = ("code", "dataset", "model", "output")
_IN_WORK_CLAIM: tuple[Field, ...] = ("workdir", "inputs", "resume")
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
            "setup",
            "secrets",
        }
    ),
    needs=(("image",), ("script", "command")),
    several=frozenset({"dataset", "model"}),
    syntax={
        "image": Syntax(pattern=r"[!-~]+", description="an image name without spaces"),
        **dict.fromkeys(_IN_CLAIMS, _CLAIM_SYNTAX),
    },
    unique_names=True,
    remedies=dict.fromkeys(_IN_WORK_CLAIM, "set its work_claim"),
)
"""What a platform with no work claim supports."""
# An evicted pod is deleted, and the reason goes with it. This rule has the controller write the
# reason into the Job's condition.
_FAIL_ON_DISRUPTION = {
    "action": "FailJob",
    "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}],
}


def abilities_with(work_claim: str) -> KindAbilities:
    """Return what a platform with this work claim supports. No job may name that claim."""
    syntax = Syntax(
        pattern=rf"(?!{re.escape(work_claim)}(/|$)){_CLAIM_SYNTAX.pattern}",
        description=f"{_CLAIM_SYNTAX.description}, other than PCM's own claim {work_claim}",
    )
    changes = {
        "carries": ABILITIES.carries.union(_IN_WORK_CLAIM),
        "syntax": ABILITIES.syntax | dict.fromkeys(_IN_CLAIMS, syntax),
        "remedies": {},
    }
    return ABILITIES.model_copy(update=changes)


def job_manifest(launch: Launch, settings: KubernetesSettings, prefix: str) -> dict[str, object]:
    """Return the Job for a launch that has already been checked against the abilities."""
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
        "template": pod_template(launch, settings, labels, WorkFolders.of(launch, prefix)),
    }
    metadata: dict[str, object] = {"name": launch.name, "labels": labels}
    if launch.secrets:
        # `job_secrets.py` starts the Job once its Secret exists.
        metadata["annotations"] = {objects.SECRET_ANNOTATION: objects.SECRET_AWAITED}
        spec["suspend"] = True
    if settings.keep_ended:
        spec["ttlSecondsAfterFinished"] = seconds(settings.keep_ended)
    if (nodes := launch.work.nodes) > 1:
        spec |= {"completionMode": "Indexed", "completions": nodes, "parallelism": nodes}
    manifest: dict[str, object] = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": metadata,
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
        annotations[objects.OUTCOME_ANNOTATION] = outcome.model_dump_json(exclude_defaults=True)
    spec: dict[str, object] = {"parallelism": 0, "activeDeadlineSeconds": 1}
    if job.awaits_secret:
        # A suspended Job's deadline does not run, so the Job would never end and be deleted.
        spec["suspend"] = False
    return {
        # With the uid, the patch fails if the name has passed to another Job.
        "metadata": {"uid": job.metadata.uid, "annotations": annotations},
        "spec": spec,
    }
