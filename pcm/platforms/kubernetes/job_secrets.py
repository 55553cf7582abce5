"""Gives a job its secrets, in a Secret that has the name of its Job.

The Job owns the Secret from the start, so the cluster deletes the two together, and no crash can
leave a Secret behind. That takes three steps, since an owner must exist first:

1. The Job is created suspended, with an annotation that says that its Secret is awaited.
2. The Secret is created.
3. One patch changes the annotation and lets the Job start.

Until step 3 the Job cannot run, so `find` does not report it. PCM then sends the job again, and
that `create` finishes the steps. If PCM has given the attempt up, the stray check ends the Job.
"""

import logging
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress

from pcm.platforms.contract import Launch
from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    OutcomeUnknown,
    PlatformError,
    Rejected,
)
from pcm.platforms.kubernetes.api import Api, Forbidden
from pcm.platforms.kubernetes.objects import SECRET_ANNOTATION, SECRET_CREATED, Job

log = logging.getLogger(__name__)


def create_with_secret(
    api: Api, namespace: str, launch: Launch, manifest: Mapping[str, object]
) -> Job:
    """Create the suspended Job and its Secret, and start the Job. Raise as `create` does."""
    _try_secret(api, namespace, launch)
    try:
        job = api.create_job(namespace, manifest)
    except NameTaken:
        earlier = None
        with suppress(PlatformError):
            earlier = api.job(namespace, launch.name)
        if not (earlier and earlier.awaits_secret):
            raise
        job = earlier
    patch = {
        "metadata": {"uid": job.metadata.uid, "annotations": {SECRET_ANNOTATION: SECRET_CREATED}},
        "spec": {"suspend": False},
    }
    try:
        with suppress(NameTaken):
            api.create_secret(namespace, _secret(launch, job))
        return api.start_job(namespace, launch.name, patch)
    except PlatformError as error:
        raise OutcomeUnknown(f"the Job was created, but may not have started: {error}") from None


def remove_secret(api: Api, namespace: str, job: Job) -> None:
    """Delete the Secret of a Job that will start no more containers, if it has one."""
    if job.metadata.annotations.secret:
        try:
            api.delete_secret(namespace, job.metadata.name)
        except Forbidden as error:
            log.warning("the Secret %s stays as long as its Job: %s", job.metadata.name, error)


def _try_secret(api: Api, namespace: str, launch: Launch) -> None:
    """Raise any refusal of the Secret now, while it still proves that nothing was created."""
    try:
        with suppress(NameTaken):
            api.create_secret(namespace, _secret(launch, None), dry_run=True)
    except BadCredentials as error:
        if "cannot create resource" not in str(error):
            raise
        raise Rejected(
            f"a job with secrets needs the rights create and delete on secrets in {namespace};"
            " apply deploy/kubernetes/job-runner-role.yaml"
        ) from None


def _secret(launch: Launch, owner: Job | None) -> dict[str, object]:
    metadata: dict[str, object] = {
        "name": launch.name,
        "labels": {"app.kubernetes.io/managed-by": "pcm"},
    }
    if owner:
        reference = {"name": owner.metadata.name, "uid": owner.metadata.uid}
        metadata["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", **reference}]
    data = {name: b64encode(value.encode()).decode() for name, value in launch.secrets.items()}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": metadata,
        "immutable": True,
        "data": data,
    }
