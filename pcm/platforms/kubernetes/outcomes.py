"""Decides how a job's work ended, from its pods.

A pod's phase cannot decide that, because it also depends on the containers that a site injects.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pcm.platforms.kubernetes.objects import (
    CHECK_CONTAINER,
    HAS_OUTPUTS,
    Outcome,
    Pod,
    StateDetails,
)
from pcm.platforms.kubernetes.refusals import join_reason

_BY_KUBELET = "TerminationByKubelet"


def job_outcome(pods: Sequence[Pod], nodes: int) -> Outcome | None:
    """Return the outcome once every node has succeeded or one has failed, and otherwise None."""
    ended = [(pod.rank, outcome) for pod in pods if (outcome := pod_outcome(pod))]
    successes = {rank: outcome for rank, outcome in ended if outcome.succeeded}
    failures = [(rank, outcome) for rank, outcome in ended if rank not in successes]
    if len(successes) >= nodes:
        rank, deciding = next(iter(successes.items()))
    elif failures:
        # When one node fails the others usually follow, so the first failure is the cause.
        rank, deciding = min(failures, key=lambda each: _order_of_end(each[1]))
    else:
        return None
    if nodes == 1:
        return deciding
    ends = [outcome.ended_at for _, outcome in ended if outcome.ended_at]
    why = deciding.message or f"exit code {deciding.exit_code}"
    return Outcome(
        succeeded=deciding.succeeded,
        message=None if deciding.succeeded else f"node {rank}: {why}",
        exit_code=deciding.exit_code,
        started_at=first_start(pods),
        # While a node's end is unknown, the job lasts until the Job itself has ended.
        ended_at=max(ends) if len(ends) >= nodes else None,
        has_outputs=any(outcome.has_outputs for _, outcome in ended),
    )


def pod_outcome(pod: Pod) -> Outcome | None:
    """Return how the work in one pod ended, or None if that is not decided yet."""
    end = pod.container.terminated or StateDetails()
    exited_cleanly = end.exit_code == 0 and end.reason != "OOMKilled"
    message, interrupted_at = _interruption(pod)
    if exited_cleanly and end.finished_at and interrupted_at and end.finished_at < interrupted_at:
        # The work was over, and only an injected container was interrupted.
        succeeded = True
    elif message:
        succeeded = False
    elif pod.metadata.deletion_timestamp or not (pod.finished or pod.held_open):
        return None
    else:
        succeeded = exited_cleanly if pod.container.terminated else pod.status.phase == "Succeeded"
    return Outcome(
        succeeded=succeeded,
        message=None if succeeded else message or _why_failed(pod, end),
        exit_code=end.exit_code,
        started_at=pod.started_at,
        ended_at=end.finished_at,
        has_outputs=end.message.endswith(HAS_OUTPUTS),
    )


def first_start(pods: Sequence[Pod], known: datetime | None = None) -> datetime | None:
    """Return the earliest of the pods' starts and `known`."""
    return min(filter(None, (known, *(pod.started_at for pod in pods))), default=None)


def disruption_message(reason: str, details: str) -> str:
    """Return the words for an eviction or a preemption, from a condition or an event."""
    what = "preempted" if reason.startswith("Preempt") else "evicted"
    return join_reason(f"the pod was {what}", details) or ""


def _interruption(pod: Pod) -> tuple[str | None, datetime | None]:
    """Return why the cluster ended the pod, if it did, and when it began to, if that is known."""
    status, disruption = pod.status, pod.condition("DisruptionTarget")
    has_ended = status.phase in ("Succeeded", "Failed")
    if has_ended and status.reason:
        deadline = pod.spec.active_deadline_seconds
        message = join_reason(status.reason, status.message)
        if status.reason == "DeadlineExceeded" and status.start_time and deadline:
            return message, status.start_time + timedelta(seconds=deadline)
        return message, None
    if disruption and disruption.status == "True":
        if has_ended and disruption.reason == _BY_KUBELET:
            return join_reason(disruption.reason, disruption.message), None
        # The condition is set just before the deletion, and is taken back if none follows.
        if pod.metadata.deletion_timestamp:
            message = disruption_message(disruption.reason, disruption.message)
            return message, disruption.last_transition_time
    return None, None


def _why_failed(pod: Pod, end: StateDetails) -> str | None:
    """Return why the pod failed, or None if there is nothing to add to its exit code."""
    if pod.container_is_lost:
        return "the node lost the job's running container, so its exit code is unknown"
    if (init := pod.failed_init_container) and (init_end := init.state.terminated):
        if init.name == CHECK_CONTAINER:
            # It has the job's image, so if it cannot start, neither could the job.
            return init_end.message or join_reason(init_end.reason, "the folders were not checked")
        what = f"the init container {init.name} failed with exit code {init_end.exit_code}"
        return join_reason(what, init_end.message)
    if end.reason in ("Error", "Completed"):
        return None
    return join_reason(end.reason, end.message.removesuffix(HAS_OUTPUTS))


def _order_of_end(outcome: Outcome) -> float:
    """Return a sort key. A pod whose container has no end was evicted or never started."""
    return outcome.ended_at.timestamp() if outcome.ended_at else 0
