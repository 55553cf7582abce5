"""Reads one state out of a Job's conditions and its pods. A Job has no state field of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.kubernetes.objects import (
    KIND_LABEL,
    NAME_LABEL,
    Activity,
    Condition,
    Job,
    Metadata,
    Pod,
)

# An ended pod changes nothing until its Job has ended too.
PHASES = {"Pending": AttemptState.PENDING, "Running": AttemptState.RUNNING}
_NODE_DISRUPTION = ("DisruptionTarget", "True", "TerminationByKubelet")


@dataclass(frozen=True)
class Run:
    """A Job, and its pods as listed after it was read, so that none is newer than the list."""

    job: Job
    pods: Sequence[Pod] = ()

    @property
    def awaits_pod(self) -> bool:
        job = self.job
        on_its_way_out = job.condition("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
        return not (self.pods or on_its_way_out or job.told_to_stop)

    def sighting(self, obstacle: str | None = None) -> Sighting:
        """`obstacle` is why the Job controller could not make the pod."""
        job = self.job
        known = _blank(job.metadata.uid, job.metadata.name, job.metadata)
        known = replace(known, started_at=job.metadata.annotations.started_at)
        if lingering := [pod for pod in self.pods if not pod.at_rest]:
            return _under_way(known, lingering[0])
        if ending := job.ending:
            return self._ended(known, ending)
        if job.told_to_stop and job.spec.suspend and job.condition("Suspended"):
            # No deadline runs for a suspended Job, but it can never have a pod again.
            return replace(known, state=AttemptState.STOPPED, word="Suspended")
        if not self.awaits_pod:
            return replace(known, word="Ending")
        if job.spec.suspend:
            why = "the Job is suspended"
            return replace(known, state=AttemptState.PENDING, word="Suspended", message=why)
        return replace(known, state=AttemptState.PENDING, word="Pending", message=obstacle)

    def _ended(self, known: Sighting, ending: Condition) -> Sighting:
        known = replace(known, word=ending.type, ended_at=ending.last_transition_time)
        complete = ending.type == "Complete"
        if not self.pods:
            if complete:
                return replace(known, state=AttemptState.SUCCEEDED)
            if self.job.told_to_stop:
                return replace(known, state=AttemptState.STOPPED)
            why = f"the pod was deleted ({ending.reason})"
            return replace(known, state=AttemptState.FAILED, message=why)
        # A pod that is still there ended by itself, even if a late stop then failed the Job.
        pod = max(self.pods, key=lambda pod: pod.status.phase == "Succeeded")
        end = pod.container.terminated or Activity()
        cut_short = end.reason == "OOMKilled" or _ended_by_node(pod)
        succeeded = pod.status.phase == "Succeeded" and not cut_short
        return replace(
            known,
            state=AttemptState.SUCCEEDED if succeeded else AttemptState.FAILED,
            message=None if succeeded else _why_failed(pod, end),
            started_at=pod.started_at,
            ended_at=end.finished_at or known.ended_at,
            exit_code=end.exit_code,
        )


def orphan_sighting(pod: Pod) -> Sighting:
    """A pod whose Job was deleted. It holds its cards all the same."""
    name = pod.metadata.labels.get(NAME_LABEL, "")
    return _under_way(_blank(pod.job_id, name, pod.metadata), pod)


def _blank(job_id: str, name: str, metadata: Metadata) -> Sighting:
    label = metadata.labels.get(KIND_LABEL)
    kind = next((kind for kind in BATCH_KINDS if kind.value == label), Kind.TRAIN)
    return Sighting(id=job_id, name=name, kind=kind, state=None, word=None)


def _under_way(known: Sighting, pod: Pod) -> Sighting:
    state = PHASES.get(pod.status.phase)
    return replace(
        known,
        state=state,
        word="Terminating" if pod.metadata.deletion_timestamp else pod.status.phase,
        message=_why_waiting(pod) if state is AttemptState.PENDING else None,
        started_at=pod.started_at or known.started_at,
    )


def _why_waiting(pod: Pod) -> str | None:
    for condition in pod.status.conditions:
        if condition.type == "PodScheduled" and condition.status == "False":
            return _joined(condition.reason, condition.message)
    waiting = pod.container.waiting
    return _joined(waiting.reason, waiting.message) if waiting else None


def _why_failed(pod: Pod, end: Activity) -> str | None:
    """None where the exit code says it all."""
    if pod.status.reason:
        return _joined(pod.status.reason, pod.status.message)
    if disruption := _ended_by_node(pod):
        return _joined(disruption.reason, disruption.message)
    return None if end.reason in ("Error", "Completed") else _joined(end.reason, end.message)


def _ended_by_node(pod: Pod) -> Condition | None:
    """A node that shuts down leaves a pod `Succeeded` if it exits with 0 on SIGTERM."""
    for each in pod.status.conditions:
        if (each.type, each.status, each.reason) == _NODE_DISRUPTION:
            return each
    return None


def _joined(reason: str, message: str) -> str | None:
    return ": ".join(filter(None, (reason, message))) or None
