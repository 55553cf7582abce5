"""Derives a status from a Job's conditions and its pods, since a Job has no state field."""

import re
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
    Outcome,
    Pod,
)
from pcm.platforms.kubernetes.outcomes import disruption_message, first_start, job_outcome
from pcm.platforms.kubernetes.refusals import Obstacle

# The final phases are left out: an ended pod does not change the state until its Job has ended too.
PHASES = {"Pending": AttemptState.PENDING, "Running": AttemptState.RUNNING}
# This is how the Job controller reports a match of the `podFailurePolicy` that PCM gives each Job.
_DISRUPTED = re.compile(r"Pod \S+/(\S+) has condition DisruptionTarget")


@dataclass(frozen=True)
class JobWithPods:
    """A Job and its pods.

    The pods must be listed after the Job is read, so that the list has every pod that the Job had
    by then.
    """

    job: Job
    pods: Sequence[Pod] = ()
    obstacle: Obstacle | None = None
    """What keeps one of its pods from being created or from starting."""
    eviction: str | None = None
    """What the events say about `evicted_pod`."""

    @property
    def unfinished(self) -> list[Pod]:
        return [pod for pod in self.pods if not pod.finished]

    @property
    def is_ending(self) -> bool:
        ending = self.job.condition("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
        return bool(ending or self.job.stop_requested)

    @property
    def awaits_pod(self) -> bool:
        """Whether the Job lacks a pod, and is still expected to get it."""
        return len(self.pods) < self.job.nodes and not self.is_ending

    @property
    def evicted_pod(self) -> str | None:
        """The name of the pod whose eviction or preemption failed the Job, if that pod is gone."""
        failure = self.job.condition("Failed", "FailureTarget")
        match = _DISRUPTED.match(failure.message) if failure else None
        if match and all(pod.metadata.name != match[1] for pod in self.pods):
            return match[1]
        return None

    @property
    def outcome_to_enforce(self) -> Outcome | None:
        """The outcome, if it is decided but the Job has pods left or would wait for ever.

        PCM then stores the outcome on the Job, and ends the Job as it does for a stop.
        """
        if self.job.stop_requested:
            return self.job.metadata.annotations.outcome if self.unfinished else None
        if outcome := self._outcome_of_pods():
            return outcome if self.unfinished else None
        if self.obstacle and self.obstacle.permanent and not self.is_ending:
            return Outcome(succeeded=False, message=self.obstacle.message)
        return None

    def sighting(self) -> Sighting:
        job = self.job
        report = replace(
            _report_without_state(job.metadata.uid, job.metadata.name, job.metadata),
            started_at=first_start(self.pods, job.metadata.annotations.started_at),
        )
        waiting_for = self.obstacle.message if self.obstacle else None
        if self.unfinished:
            return _unfinished_report(report, self.pods, job.nodes, waiting_for)
        if final_condition := job.final_condition:
            return self._ended_report(report, final_condition)
        if job.stop_requested and job.spec.suspend and (suspended := job.condition("Suspended")):
            # The deadline set by a stop does not run while a Job is suspended, so the Job never
            # ends. But the stop also means that it can never have a pod again, so it counts as
            # ended.
            return self._ended_report(report, suspended)
        if not self.awaits_pod:
            return replace(report, word="Ending")
        if job.spec.suspend:
            message = "the Job is suspended"
            return replace(report, state=AttemptState.PENDING, word="Suspended", message=message)
        state = AttemptState.RUNNING if report.started_at else AttemptState.PENDING
        return replace(report, state=state, word="Pending", message=waiting_for)

    def _outcome_of_pods(self) -> Outcome | None:
        if self.evicted_pod:
            # Any other pod that failed did so because it lost this one.
            return Outcome(succeeded=False, message=self.eviction or disruption_message("", ""))
        return job_outcome(self.pods, self.job.nodes)

    def _ended_report(self, report: Sighting, condition: Condition) -> Sighting:
        report = replace(report, word=condition.type, ended_at=condition.last_transition_time)
        # A stop deletes the pods. So a pod that is still there ended by itself and decides the
        # outcome, even if a late stop then failed the Job.
        if outcome := self.job.metadata.annotations.outcome or self._outcome_of_pods():
            return replace(
                report,
                state=AttemptState.SUCCEEDED if outcome.succeeded else AttemptState.FAILED,
                message=outcome.message,
                started_at=outcome.started_at or report.started_at,
                ended_at=outcome.ended_at or report.ended_at,
                exit_code=outcome.exit_code,
                has_outputs=outcome.has_outputs,
            )
        if condition.type == "Complete":
            return replace(report, state=AttemptState.SUCCEEDED)
        if self.job.stop_requested:
            return replace(report, state=AttemptState.STOPPED)
        message = f"the pod was deleted ({condition.reason})"
        return replace(report, state=AttemptState.FAILED, message=message)


def orphan_sighting(pods: Sequence[Pod]) -> Sighting:
    """Return the status of the unfinished pods of a deleted Job. They still use their cards."""
    pod = pods[0]
    report = _report_without_state(pod.job_id, pod.metadata.labels[NAME_LABEL], pod.metadata)
    return _unfinished_report(replace(report, started_at=first_start(pods)), pods, len(pods), None)


def _report_without_state(job_id: str, name: str, metadata: Metadata) -> Sighting:
    label = metadata.labels.get(KIND_LABEL)
    kind = next((kind for kind in BATCH_KINDS if kind.value == label), Kind.TRAIN)
    return Sighting(id=job_id, name=name, kind=kind, state=None, word=None)


def _unfinished_report(
    report: Sighting, pods: Sequence[Pod], nodes: int, waiting_for: str | None
) -> Sighting:
    """Return the status of a job that has an unfinished pod.

    The job runs as soon as its own container has started in any pod. A pod's phase stays `Pending`
    while an injected container cannot start, and `Running` while only an injected one has.
    """
    pod = next(pod for pod in pods if not pod.finished)
    state, word = PHASES.get(pod.status.phase), pod.status.phase
    if state and report.started_at:
        started = sum(1 for each in pods if each.started_at)
        state = AttemptState.RUNNING
        word = f"Running on {started} of {nodes} nodes" if started < nodes else "Running"
    elif state and pod.container.waiting and not pod.container_is_lost:
        state = AttemptState.PENDING
    return replace(
        report,
        state=state,
        word="Terminating" if pod.metadata.deletion_timestamp else word,
        message=waiting_for if state is AttemptState.PENDING else None,
    )
