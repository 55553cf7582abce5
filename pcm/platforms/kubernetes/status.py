"""Derives a status from a Job's conditions and its pods, since a Job has no state field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.kubernetes.objects import (
    KIND_LABEL,
    NAME_LABEL,
    Condition,
    Job,
    Metadata,
    Pod,
    StateDetails,
)

# The final phases are left out: an ended pod does not change the state until its Job has ended too.
PHASES = {"Pending": AttemptState.PENDING, "Running": AttemptState.RUNNING}
_NODE_DISRUPTION = ("DisruptionTarget", "True", "TerminationByKubelet")


@dataclass(frozen=True)
class JobWithPods:
    """A Job and its pods.

    The pods must be listed after the Job is read, so that the list has every pod that the Job had
    by then.
    """

    job: Job
    pods: Sequence[Pod] = ()

    @property
    def awaits_pod(self) -> bool:
        """Whether the Job has no pod yet, and is still expected to get one."""
        job = self.job
        is_ending = job.condition("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
        return not (self.pods or is_ending or job.stop_requested)

    def sighting(self, creation_error: str | None = None) -> Sighting:
        """Return the status. `creation_error` says why no pod could be created."""
        job = self.job
        report = _report_without_state(job.metadata.uid, job.metadata.name, job.metadata)
        report = replace(report, started_at=job.metadata.annotations.started_at)
        if unfinished := [pod for pod in self.pods if not pod.finished]:
            return _unfinished_report(report, unfinished[0])
        if final_condition := job.final_condition:
            return self._ended_report(report, final_condition)
        if job.stop_requested and job.spec.suspend and job.condition("Suspended"):
            # The deadline set by a stop does not run while a Job is suspended, so the Job never
            # ends. But the stop also means that it can never have a pod again, so it counts as
            # stopped.
            return replace(report, state=AttemptState.STOPPED, word="Suspended")
        if not self.awaits_pod:
            return replace(report, word="Ending")
        if job.spec.suspend:
            message = "the Job is suspended"
            return replace(report, state=AttemptState.PENDING, word="Suspended", message=message)
        return replace(report, state=AttemptState.PENDING, word="Pending", message=creation_error)

    def _ended_report(self, report: Sighting, final_condition: Condition) -> Sighting:
        report = replace(
            report, word=final_condition.type, ended_at=final_condition.last_transition_time
        )
        complete = final_condition.type == "Complete"
        if not self.pods:
            if complete:
                return replace(report, state=AttemptState.SUCCEEDED)
            if self.job.stop_requested:
                return replace(report, state=AttemptState.STOPPED)
            message = f"the pod was deleted ({final_condition.reason})"
            return replace(report, state=AttemptState.FAILED, message=message)
        # A stop deletes the pod. So a pod that is still there ended by itself and decides the
        # outcome, even if a late stop then failed the Job.
        pod = max(self.pods, key=lambda pod: pod.status.phase == "Succeeded")
        termination = pod.container.terminated or StateDetails()
        interrupted = termination.reason == "OOMKilled" or _node_disruption(pod)
        succeeded = pod.status.phase == "Succeeded" and not interrupted
        return replace(
            report,
            state=AttemptState.SUCCEEDED if succeeded else AttemptState.FAILED,
            message=None if succeeded else _why_failed(pod, termination),
            started_at=pod.started_at,
            ended_at=termination.finished_at or report.ended_at,
            exit_code=termination.exit_code,
        )


def orphan_sighting(pod: Pod) -> Sighting:
    """Return the status of a pod whose Job was deleted. Such a pod still uses its cards."""
    name = pod.metadata.labels.get(NAME_LABEL, "")
    return _unfinished_report(_report_without_state(pod.job_id, name, pod.metadata), pod)


def _report_without_state(job_id: str, name: str, metadata: Metadata) -> Sighting:
    label = metadata.labels.get(KIND_LABEL)
    kind = next((kind for kind in BATCH_KINDS if kind.value == label), Kind.TRAIN)
    return Sighting(id=job_id, name=name, kind=kind, state=None, word=None)


def _unfinished_report(report: Sighting, pod: Pod) -> Sighting:
    state = PHASES.get(pod.status.phase)
    return replace(
        report,
        state=state,
        word="Terminating" if pod.metadata.deletion_timestamp else pod.status.phase,
        message=_why_waiting(pod) if state is AttemptState.PENDING else None,
        started_at=pod.started_at or report.started_at,
    )


def _why_waiting(pod: Pod) -> str | None:
    for condition in pod.status.conditions:
        if condition.type == "PodScheduled" and condition.status == "False":
            return _join_reason(condition.reason, condition.message)
    waiting = pod.container.waiting
    return _join_reason(waiting.reason, waiting.message) if waiting else None


def _why_failed(pod: Pod, termination: StateDetails) -> str | None:
    """Return why the pod failed, or None if there is nothing to add to its exit code."""
    if pod.status.reason:
        return _join_reason(pod.status.reason, pod.status.message)
    if disruption := _node_disruption(pod):
        return _join_reason(disruption.reason, disruption.message)
    if termination.reason in ("Error", "Completed"):
        return None
    return _join_reason(termination.reason, termination.message)


def _node_disruption(pod: Pod) -> Condition | None:
    """Return the condition which says that the node ended the pod, or None.

    When a node shuts down, a pod that exits with 0 on SIGTERM is marked `Succeeded` although it did
    not finish. Only this condition reveals that.
    """
    for each in pod.status.conditions:
        if (each.type, each.status, each.reason) == _NODE_DISRUPTION:
            return each
    return None


def _join_reason(reason: str, message: str) -> str | None:
    return ": ".join(filter(None, (reason, message))) or None
