"""Containers that a webhook injects do not decide a job's state, and do not outlive it."""

from datetime import timedelta

import pytest

from pcm.platforms import AttemptState
from pcm.platforms.kubernetes import refusals
from tests.clusters.kubelet.jobs import ended, log_of, start, why_it_waits
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

PROXY = {"name": "proxy"}
UNPULLABLE = {"name": "proxy", "image": "pcm.test/absent:1", "imagePullPolicy": "Never"}
FAILING = {"name": "proxy", "command": ["sh", "-c", "echo no route; sleep 0.5; exit 9"]}


def holds_no_cards(stage, job):
    return all(pod["status"]["phase"] in ("Succeeded", "Failed") for pod in stage.pods(job))


@pytest.mark.parametrize(
    ("container", "at", "exit_code"),
    [
        (PROXY, "containers/0", 0),
        (PROXY, "containers/-", 3),
        (PROXY | {"restartPolicy": "Always"}, "initContainers/0", 0),
        (FAILING, "containers/-", 0),
        (UNPULLABLE, "containers/-", 0),
    ],
    ids=["proxy", "proxy-and-failure", "native", "failing", "unpullable"],
)
def test_the_jobs_own_container_decides_and_the_pod_ends(rig, stage, container, at, exit_code):
    stage.inject(container, at)
    job = start(rig, f"echo trained; sleep 2; exit {exit_code}")
    seen = ended(rig, job)
    assert (seen.state, seen.exit_code) == ("failed" if exit_code else "succeeded", exit_code)
    assert holds_no_cards(stage, job)
    assert seen.started_at < seen.ended_at
    assert log_of(rig, job) == "trained\n"
    assert rig.adapter.status(job) == seen
    assert not rig.adapter.active()


def test_a_stop_that_comes_after_the_work_leaves_it_succeeded(rig, stage):
    stage.inject(PROXY)
    job = start(rig, "true")
    eventually(lambda: "Completed" in str(stage.pods(job)))
    assert rig.stop(job).state == AttemptState.SUCCEEDED


def test_an_init_container_that_fails_is_named_and_its_log_is_shown(rig, stage):
    stage.inject(FAILING, "initContainers/0")
    job = start(rig, "true")
    seen = ended(rig, job)
    assert (seen.state, seen.started_at) == (AttemptState.FAILED, None)
    assert seen.message == "the init container proxy failed with exit code 9"
    assert log_of(rig, job) == "no route\n"


def test_an_init_container_that_cannot_be_pulled_is_named(rig, stage):
    stage.inject(UNPULLABLE, "initContainers/0")
    job = start(rig, "true")
    assert ended(rig, job).message.startswith("the container proxy: ErrImageNeverPull")
    assert stage.pods(job) == []


def test_a_native_sidecar_that_never_becomes_ready_fails_the_job_in_the_end(
    rig, stage, monkeypatch
):
    probe = {"exec": {"command": ["false"]}}
    stage.inject(FAILING | {"restartPolicy": "Always", "startupProbe": probe}, "initContainers/0")
    job = start(rig, "true")
    why_it_waits(rig, job, "the job fails if this lasts")
    monkeypatch.setattr(refusals, "PATIENCE", timedelta(0))
    assert ended(rig, job).message.startswith("the container proxy")
    assert stage.pods(job) == []
