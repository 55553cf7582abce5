"""Says why a Job has no pod or a pod does not start, and whether waiting can help.

Kubernetes retries all of these for ever, and tells them apart only in its messages.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain import quantities
from pcm.platforms.kubernetes.objects import (
    CHECK_CONTAINER,
    CONTAINER,
    ContainerStatus,
    Pod,
    StateDetails,
)
from pcm.platforms.kubernetes.pod_settings import PodSettings

# How long a pod may wait for something that is missing, but that may be on its way: a claim that is
# being created, an image that is being pushed, or a sidecar that needs a few tries.
PATIENCE = timedelta(minutes=5)

_QUOTA = re.compile(r"exceeded quota: \S+ requested: (\S+), used: \S+ limited: (\S+)")
_NEEDS_LIMITS = re.compile(r"must specify \S*limits\.(cpu|memory)|No limit is specified")
_DENIED_BY_POLICY = r"denied (the )?request"
# Permanent refusals of a pod, each with what would help. The first that matches is used.
_REMEDIES = {
    r"failed quota: \S+ must specify": "give each container what the quota needs in `pod_patch`",
    r"violates PodSecurity": "`pod_patch` or a webhook adds something that the namespace forbids",
    r"must be less than or equal to \S+ limit|limit to request ratio": (
        "set `limits: true` for this platform, or change the job's `resources`"
    ),
    r"(maximum|minimum) \S+ usage per (Container|Pod)": (
        "the job's `resources` are outside the namespace's LimitRange"
    ),
    r"no PriorityClass with name": "correct `priorityClassName` in `pod_patch`",
    r'RuntimeClass "\S+" not found': "correct `runtime_class`",
    # The account `default` appears a moment after its namespace.
    r'serviceaccount "(?!default")\S+" not found': "correct `serviceAccountName` in `pod_patch`",
    # A site's own quota system may also answer through a webhook, and its refusals pass.
    rf"^(?!.*[Qq]uota).*{_DENIED_BY_POLICY}": (
        "a policy of the cluster refuses the pod, and `pod_patch` can add what it asks for"
    ),
    r'Pod "\S+" is invalid': "check the job's fields and `pod_patch`",
}
_NO_SUCH_IMAGE = re.compile(
    r"not found|manifest unknown|access denied|unauthorized|no match for platform"
    r"|401 Unauthorized|403 Forbidden"
)
_MISSING_CLAIM = re.compile(r'persistentvolumeclaim "\S+" (not found|is being deleted)')
_STARTING = ("ContainerCreating", "PodInitializing")


@dataclass(frozen=True)
class Obstacle:
    """What keeps a job from starting."""

    message: str
    permanent: bool = False


def creation_obstacle(error: str, nodes: int, settings: PodSettings) -> Obstacle:
    """Classify the error with which the API server refused a Job's pod.

    The remedy comes first in the message, because the server's words may be cut short.
    """
    remedy = _creation_remedy(error, nodes, settings)
    if remedy is None:
        return Obstacle(error)
    cause = re.sub(r'^(.*?Error creating: )?(pods "\S+" is forbidden: )?', "", error)
    return Obstacle(f"the cluster refuses the pod; {remedy}: {cause}", permanent=True)


def trial_refusal(error: str, nodes: int, settings: PodSettings) -> str | None:
    """Return why no pod of a job can be made, if this error from a dry run proves that.

    A site's own policy proves nothing, because it may judge a pod by its owner or by who sends it.
    Nor does the error of an account that may not create pods.
    """
    obstacle = creation_obstacle(error, nodes, settings)
    proved = obstacle.permanent and not re.search(_DENIED_BY_POLICY, error)
    return obstacle.message if proved else None


def exceeds_whole_quota(error: str, copies: int = 1) -> bool:
    """Whether the error is about a quota that could not hold this many copies even if unused."""
    match = _QUOTA.search(error)
    if not match:
        return False
    try:
        requested, limited = (_amounts(each) for each in match.groups())
    except ValueError:
        return False
    return any(copies * requested.get(name, 0) > limit for name, limit in limited.items())


def pod_obstacle(pod: Pod, server_time: datetime | None) -> Obstacle | None:
    """Return why a pod's own container has not started, or None if the pod does not say."""
    scheduled = pod.condition("PodScheduled")
    # The API server stamps a pod's creation and its binding to a node, so one clock gives the wait.
    since = pod.metadata.creation_timestamp
    if scheduled and scheduled.status == "True":
        since = scheduled.last_transition_time
    overdue = bool(server_time and since and server_time - since >= PATIENCE)

    if scheduled and scheduled.status == "False":
        message = join_reason(scheduled.reason, scheduled.message) or "the pod has no node"
        missing = _MISSING_CLAIM.search(message)
        return _permanent_if_overdue(message, overdue) if missing else Obstacle(message)
    statuses = [*pod.status.init_container_statuses, *pod.status.container_statuses]
    for container in statuses:
        waiting = container.state.waiting
        if waiting and waiting.reason not in _STARTING:
            return _container_obstacle(container, waiting, overdue)
    if (failed := pod.failed_init_container) and (end := failed.state.terminated):
        # This is a native sidecar, which the kubelet restarts, or the pod is about to fail.
        message = f"the container {failed.name} exited with code {end.exit_code}"
        return _permanent_if_overdue(message, overdue)
    if running := [each.name for each in pod.status.init_container_statuses if each.state.running]:
        return Obstacle(f"waiting for the init container {running[-1]}")
    waiting = pod.container.waiting
    return Obstacle(waiting.reason) if waiting and waiting.reason else None


def is_starting(pod: Pod) -> bool:
    """Whether the kubelet is preparing the pod, in which case only events tell of any trouble."""
    statuses = [*pod.status.init_container_statuses, *pod.status.container_statuses]
    return bool(statuses) and all(
        each.state.waiting and each.state.waiting.reason in _STARTING for each in statuses
    )


def join_reason(reason: str, message: str) -> str | None:
    return ": ".join(filter(None, (reason, message))) or None


def _creation_remedy(error: str, nodes: int, settings: PodSettings) -> str | None:
    if 'violates PodSecurity "restricted' in error and not settings.security:
        return "set `security: restricted` for this platform"
    if _NEEDS_LIMITS.search(error) and not settings.limits:
        return "set `limits: true` for this platform"
    if exceeds_whole_quota(error, nodes):
        whole = f"the job's {nodes} nodes need" if nodes > 1 else "the job needs"
        return f"{whole} more than the namespace's whole quota"
    return next((remedy for cause, remedy in _REMEDIES.items() if re.search(cause, error)), None)


def _container_obstacle(
    container: ContainerStatus, waiting: StateDetails, overdue: bool
) -> Obstacle:
    message = join_reason(waiting.reason, waiting.message) or "it has not started"
    is_own = container.name in (CONTAINER, CHECK_CONTAINER)
    if not is_own:
        message = f"the container {container.name}: {message}"
    if waiting.reason in ("InvalidImageName", "ErrImageNeverPull"):
        return Obstacle(message, permanent=True)
    if "runAsNonRoot" in waiting.message:
        return Obstacle(f"set `runAsUser` in `pod_patch`: {message}", permanent=True)
    if waiting.reason in ("ErrImagePull", "ImagePullBackOff"):
        if not _NO_SUCH_IMAGE.search(waiting.message):
            return Obstacle(message)
        remedy = "check `image` and `image_pull_secrets`: " if is_own else ""
        return _permanent_if_overdue(remedy + message, overdue)
    if waiting.reason in ("CreateContainerConfigError", "CrashLoopBackOff"):
        return _permanent_if_overdue(message, overdue)
    return Obstacle(message)


def _permanent_if_overdue(message: str, overdue: bool) -> Obstacle:
    if overdue:
        return Obstacle(message, permanent=True)
    return Obstacle(
        f"the job fails if this lasts {quantities.format_duration(PATIENCE)}: {message}"
    )


def _amounts(text: str) -> dict[str, int]:
    """Parse a list such as `cpu=500m,memory=2Gi`, into thousandths of each resource's unit."""
    pairs = (pair.split("=") for pair in text.split(","))
    return {
        name: int(amount[:-1])
        if amount.endswith("m")
        else 1000 * quantities.parse_bytes(amount, bare=True)
        for name, amount in pairs
    }
