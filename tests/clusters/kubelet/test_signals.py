"""SIGTERM reaches a job's program in real containers, whatever the image's shell."""

import os

import pytest

from pcm.platforms import AttemptState
from tests.clusters.kubelet import images
from tests.clusters.kubelet.jobs import ended, start, start_trainer
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

COMPOUND = "cd /output && sh train.sh; echo > went-on"


@pytest.mark.parametrize(
    ("image", "command", "fields"),
    [
        (images.DASH, COMPOUND, {}),
        (images.BUSYBOX, "(cd /output; sh train.sh; true) | tee /tmp/log\necho > went-on", {}),
        (images.BASH_AS_SH, "setsid sh /output/train.sh & wait", {}),
        (images.BASH, f"[[ 1 ]] && {COMPOUND}", {"shell": "bash", "env": (("BASH_ENV", "/x"),)}),
    ],
    ids=["dash", "busybox-pipe", "own-session", "bash"],
)
def test_a_stopped_program_gets_sigterm_and_time_to_save(rig, image, command, fields):
    job, folder = start_trainer(rig, command, image=image, **fields)
    assert rig.stop(job).state == AttemptState.STOPPED
    assert (folder / "checkpoint").read_text() == "saved\n"
    assert not (folder / "went-on").exists()


def test_a_program_gets_sigterm_in_a_pod_that_shares_its_process_ids(connect):
    rig = connect(pod_patch={"spec": {"shareProcessNamespace": True}})
    job, folder = start_trainer(rig, COMPOUND)
    assert rig.stop(job).state == AttemptState.STOPPED
    assert (folder / "checkpoint").exists()


def test_a_job_that_ends_its_helpers_with_kill_0_keeps_its_exit_code(rig):
    command = "trap 'kill 0' EXIT; sleep 300 & sleep 0.5; exit {}"
    cases = [(images.DASH, 0), (images.BUSYBOX, 3), (images.BASH_AS_SH, 0)]
    jobs = [start(rig, command.format(code), image) for image, code in cases]
    assert [ended(rig, job).exit_code for job in jobs] == [code for _, code in cases]


def test_a_program_may_save_in_an_image_that_has_only_a_shell(rig, stage):
    folder = stage.claim("runs")
    command = """(trap 'echo > /output/checkpoint; exit' TERM; echo > /output/ready
        read -r line < /output/pipe); echo > /output/went-on"""
    os.mkfifo(folder / "pipe")
    job = start(rig, command, images.ONLY_SH, output="runs")
    eventually((folder / "ready").exists)
    assert rig.stop(job).state == AttemptState.STOPPED
    assert {each.name for each in folder.iterdir()} == {"pipe", "ready", "checkpoint"}


def test_an_evicted_job_that_saves_and_exits_with_0_is_failed_and_says_evicted(rig, stage):
    job, folder = start_trainer(rig)
    stage.evict(job)
    # PCM does not look until the pod, and the reason on it, have gone.
    eventually(lambda: not stage.pods(job))
    seen = ended(rig, job)
    assert (seen.state, seen.message) == (AttemptState.FAILED, "the pod was evicted")
    assert (folder / "checkpoint").exists()


def test_a_job_that_the_kubelet_evicts_has_its_programs_exit_code_or_none(connect, stage):
    limit = {"name": "main", "resources": {"limits": {"ephemeral-storage": "1Mi"}}}
    rig = connect(pod_patch={"spec": {"containers": [limit]}})
    # Such an eviction gives only 2 s after SIGTERM, so this program exits at once.
    command = "trap 'exit 7' TERM; head -c 3000000 /dev/zero > /tmp/big; sleep 300 & wait"
    # The kubelet sometimes removes an evicted container before it has read the exit code
    # (kubernetes/kubernetes#104107). So jobs are evicted until it has kept one's record.
    for _ in range(10):
        job = start(rig, command)
        seen = ended(rig, job)
        (pod,) = stage.pods(job)
        (container,) = pod["status"]["containerStatuses"]
        kept = container["state"].get("terminated", {}).get("startedAt")
        assert (seen.state, seen.exit_code) == (AttemptState.FAILED, 7 if kept else None), container
        assert seen.message.startswith("Evicted: ")
        if kept:
            return
    pytest.fail("the kubelet lost the record of every evicted container")


def test_bash_is_found_whatever_the_jobs_path_and_its_absence_is_named(rig):
    fields = {"shell": "bash", "env": (("PATH", "${PATH}"),)}
    found = start(rig, "[[ -n $BASH_VERSION ]] && exit 5", images.BASH, **fields)
    absent = start(rig, "true", images.DASH, **fields)
    assert (ended(rig, found).exit_code, ended(rig, absent).exit_code) == (5, 127)


def test_an_image_without_a_shell_fails_and_names_it(rig):
    seen = ended(rig, start(rig, "true", images.NO_SHELL))
    assert (seen.state, seen.started_at) == (AttemptState.FAILED, None)
    assert "/bin/sh" in seen.message
