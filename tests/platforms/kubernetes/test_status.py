import pytest

from pcm.platforms.kubernetes.objects import Job, Pod, PodSpec
from pcm.platforms.kubernetes.status import JobWithPods

NOON, LATER = "2026-03-01T12:00:00Z", "2026-03-01T13:00:00Z"


def job(*conditions, stopped=False, status="True"):
    metadata = {
        "name": "pcm1",
        "uid": "u",
        "annotations": {"pcm/stopped": "true"} if stopped else {},
    }
    entries = [{"type": each, "status": status, "reason": "SomeReason"} for each in conditions]
    return Job.model_validate({"metadata": metadata, "spec": {}, "status": {"conditions": entries}})


def pod(phase, deleted=False, end=None, **status):
    containers = [
        {"name": "sidecar", "state": {"terminated": {"exitCode": 99, "startedAt": NOON}}},
        {"name": "main", "state": {"terminated": end}},
    ]
    metadata = {"name": "pcm1-x", "uid": "p", "deletionTimestamp": NOON if deleted else None}
    status |= {"phase": phase, "containerStatuses": containers}
    return Pod.model_validate({"metadata": metadata, "status": status})


@pytest.mark.parametrize(
    ("run", "state", "word"),
    [
        (JobWithPods(job()), "pending", "Pending"),
        (JobWithPods(job("Failed", status="False"), [pod("Running")]), "running", "Running"),
        (JobWithPods(job(), [pod("Unknown")]), None, "Unknown"),
        (JobWithPods(job(), [pod("Hibernating")]), None, "Hibernating"),
        (JobWithPods(job("SuccessCriteriaMet"), [pod("Succeeded")]), None, "Ending"),
        (JobWithPods(job("FailureTarget")), None, "Ending"),
        (JobWithPods(job("Complete")), "succeeded", "Complete"),
        (JobWithPods(job("Failed")), "failed", "Failed"),
        # Until the controller has ended the Job, it may be making a pod.
        (JobWithPods(job(stopped=True)), None, "Ending"),
        (JobWithPods(job("Failed", stopped=True)), "stopped", "Failed"),
        # Older controllers fail a Job while its pods still run.
        (
            JobWithPods(job("Failed", stopped=True), [pod("Running", deleted=True)]),
            "running",
            "Terminating",
        ),
        (
            JobWithPods(job("Failed", stopped=True), [pod("Succeeded", deleted=True)]),
            None,
            "Terminating",
        ),
        # The stop came too late.
        (JobWithPods(job("Failed", stopped=True), [pod("Succeeded")]), "succeeded", "Failed"),
        (JobWithPods(job("Failed", stopped=True), [pod("Failed")]), "failed", "Failed"),
        (JobWithPods(job("Complete", stopped=True)), "succeeded", "Complete"),
    ],
)
def test_a_job_has_ended_only_when_it_says_so_and_no_pod_is_unfinished(run, state, word):
    sighting = run.sighting()
    assert (sighting.state, sighting.word) == (state, word)


def test_running_out_of_memory_is_a_failure_even_with_exit_code_0():
    killed = pod("Succeeded", end={"exitCode": 0, "reason": "OOMKilled"})
    sighting = JobWithPods(job("Complete"), [killed]).sighting()
    assert (sighting.state, sighting.message, sighting.exit_code) == ("failed", "OOMKilled", 0)


def test_an_eviction_is_told_in_the_kubelets_words():
    evicted = pod("Failed", end={"exitCode": 137}, reason="Evicted", message="low on disk")
    assert JobWithPods(job("Failed"), [evicted]).sighting().message == "Evicted: low on disk"


@pytest.mark.parametrize("started_at", ["1970-01-01T00:00:00Z", None, "soon"])
def test_a_container_that_could_not_start_has_no_run_time(started_at):
    end = {"exitCode": 128, "reason": "StartError", "startedAt": started_at, "finishedAt": NOON}
    sighting = JobWithPods(job("Failed"), [pod("Failed", end=end)]).sighting()
    assert (sighting.state, sighting.exit_code, sighting.started_at) == ("failed", 128, None)


def test_a_pod_that_exits_cleanly_as_its_node_shuts_down_has_failed():
    condition = {"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}
    interrupted = pod(
        "Succeeded", end={"exitCode": 0}, conditions=[condition | {"message": "shutdown"}]
    )

    sighting = JobWithPods(job("Complete"), [interrupted]).sighting()

    assert (sighting.state, sighting.message) == ("failed", "TerminationByKubelet: shutdown")


@pytest.mark.parametrize(("finished_at", "state"), [(NOON, "succeeded"), (LATER, "failed")])
def test_a_drain_or_a_deadline_fails_only_work_that_had_not_finished(finished_at, state):
    end = {"exitCode": 0, "finishedAt": finished_at}
    condition = {"type": "DisruptionTarget", "status": "True", "lastTransitionTime": LATER}
    drained = pod("Running", deleted=True, end=end, conditions=[condition])
    expired = pod("Failed", end=end, reason="DeadlineExceeded", startTime=NOON)
    expired = expired.model_copy(update={"spec": PodSpec(activeDeadlineSeconds=3600)})

    assert JobWithPods(job(), [drained]).outcome_to_enforce.succeeded == (state == "succeeded")
    assert JobWithPods(job("Failed"), [expired]).sighting().state == state


@pytest.mark.parametrize(
    "ending",
    [pod("Running", end={"exitCode": 0}), pod("Running", deleted=True, end={"exitCode": 0})],
)
def test_a_pod_that_is_ending_anyway_is_left_to_the_kubelet(ending):
    assert JobWithPods(job(), [ending]).outcome_to_enforce is None


def test_a_native_sidecar_that_the_kubelet_killed_is_not_blamed_for_a_failed_start():
    killed = [{"name": "proxy", "state": {"terminated": {"exitCode": 137}}}]
    end = {"exitCode": 128, "reason": "StartError"}
    failed = pod("Failed", end=end, initContainerStatuses=killed)
    assert JobWithPods(job("Failed"), [failed]).sighting().message == "StartError"


# The kubelet writes this for a container of which it has no record. It is no real exit.
NO_RECORD = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown", "startedAt": None}}
CREATING = {"waiting": {"reason": "ContainerCreating"}}
KILLED_SIDECAR = [{"name": "proxy", "state": {"terminated": {"exitCode": 143}}}]


def pod_with(phase, state, last_state, **status):
    own = {"name": "main", "state": state, "lastState": last_state}
    status |= {"phase": phase, "containerStatuses": [own]}
    return Pod.model_validate({"metadata": {"name": "pcm1-x", "uid": "p"}, "status": status})


# A real kubelet reports a lost container first as waiting, and a moment later as terminated.
@pytest.mark.parametrize("state", [CREATING, NO_RECORD])
@pytest.mark.parametrize(
    ("cause", "message"),
    [
        ({"reason": "Evicted", "message": "low on disk"}, "Evicted: low on disk"),
        ({}, "the node lost the job's running container, so its exit code is unknown"),
    ],
)
def test_a_lost_container_has_no_exit_code_and_no_sidecar_is_blamed(state, cause, message):
    lost = pod_with("Failed", state, NO_RECORD, initContainerStatuses=KILLED_SIDECAR, **cause)
    sighting = JobWithPods(job("Failed"), [lost]).sighting()
    assert (sighting.state, sighting.message, sighting.exit_code) == ("failed", message, None)
    assert lost.failed_init_container is None


def test_a_job_whose_container_was_lost_is_not_shown_as_waiting_to_start():
    lost = pod_with("Running", CREATING, NO_RECORD)
    assert JobWithPods(job(), [lost]).sighting().state == "running"


def test_a_container_that_never_ran_has_no_exit_code():
    failed = pod_with("Failed", NO_RECORD, {}, initContainerStatuses=KILLED_SIDECAR)
    sighting = JobWithPods(job("Failed"), [failed]).sighting()
    assert sighting.message == "the init container proxy failed with exit code 143"
    assert sighting.exit_code is None


def test_a_real_exit_counts_even_if_an_earlier_container_was_lost():
    killed = {"terminated": {"exitCode": 137, "reason": "Error"}}
    sighting = JobWithPods(job("Failed"), [pod_with("Failed", killed, NO_RECORD)]).sighting()
    assert (sighting.message, sighting.exit_code) == (None, 137)
