"""A job's secrets travel in a Secret, which lasts no longer than the job."""

import json
from dataclasses import replace

import pytest

from pcm.platforms import AttemptState, NameTaken, NoCapacity, OutcomeUnknown, Rejected, RemoteJob
from pcm.platforms.errors import Unreachable
from tests.clusters.kubelet.jobs import ended
from tests.clusters.kubelet.runs import launch_of
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

VALUE = "swordfish $(PCM_JOB_ID) $$ '密\nline"


def with_secret(rig, command="sleep 300", **fields):
    launch = launch_of(rig, command, secrets=("API_KEY",), **fields)
    return replace(launch, secrets={"API_KEY": VALUE})


def interrupt_create(rig, launch, requests_after_the_job):
    """Have the create send nothing more, after the Job and this many further requests."""
    rig.announced.clear()

    def withhold(creating):
        announced = rig.announced
        if (
            True in announced
            and len(announced) > announced.index(True) + 1 + requests_after_the_job
        ):
            raise Unreachable("the worker has died")

    rig.on_request = withhold
    with pytest.raises(OutcomeUnknown):
        rig.adapter.create(launch)
    rig.on_request = lambda creating: None


def test_a_secret_reaches_the_job_is_in_no_other_object_and_goes_when_the_job_ends(rig, stage):
    folder = stage.claim("out")
    job = rig.create(with_secret(rig, 'printf %s "$API_KEY" > /output/key', output="out"))
    assert len(stage.listed("secrets")) == 1
    assert ended(rig, job).state == AttemptState.SUCCEEDED
    assert (folder / "key").read_text() == VALUE
    assert stage.listed("secrets") == []
    assert "swordfish" not in json.dumps(
        [stage.listed(kind) for kind in ("jobs", "pods", "events")]
    )


def test_a_stop_or_the_deletion_of_the_job_removes_its_secret(rig, stage):
    stopped, deleted = rig.create(with_secret(rig)), rig.create(with_secret(rig))
    rig.adapter.stop(stopped)
    assert [each["metadata"]["name"] for each in stage.listed("secrets")] == [deleted.name]
    route = f"/apis/batch/v1/namespaces/{stage.namespace}/jobs/{deleted.name}"
    stage.node.call("DELETE", route, propagationPolicy="Background")
    eventually(lambda: not stage.listed("secrets"))


@pytest.mark.parametrize("requests_after_the_job", [0, 1])
def test_a_create_that_is_cut_off_runs_nothing_and_the_next_finishes_it(
    rig, stage, requests_after_the_job
):
    launch = with_secret(rig, '[ "$API_KEY" ]')
    interrupt_create(rig, launch, requests_after_the_job)
    assert len(stage.listed("secrets")) == requests_after_the_job
    assert (rig.adapter.find(rig.name_of(launch)), stage.listed("pods")) == ([], [])

    assert ended(rig, job := rig.create(launch)).state == AttemptState.SUCCEEDED
    with pytest.raises(NameTaken):
        rig.adapter.create(launch)
    assert [each.id for each in rig.adapter.find(rig.name_of(launch))] == [job.id]
    assert (len(stage.listed("pods")), stage.listed("secrets")) == (1, [])


def test_a_create_that_is_cut_off_and_given_up_is_a_stray_that_a_stop_clears(rig, stage):
    launch = with_secret(rig)
    interrupt_create(rig, launch, 1)
    (stray,) = rig.adapter.active()

    job = RemoteJob(id=stray.id, **vars(rig.name_of(launch)))
    assert rig.stop(job).state == AttemptState.STOPPED
    eventually(lambda: rig.adapter.status(job).word == "Failed")
    assert stage.listed("secrets") == stage.listed("pods") == []


@pytest.mark.parametrize("counted", ["secrets", "count/jobs.batch"])
def test_a_create_that_a_full_quota_refuses_leaves_nothing(rig, stage, counted):
    first = rig.create(with_secret(rig))
    stage.add("ResourceQuota", "site", hard={counted: "1"})
    eventually(lambda: stage.listed("resourcequotas")[0]["status"].get("used") == {counted: "1"})
    with pytest.raises(NoCapacity):
        rig.create(with_secret(rig))
    left = stage.listed("jobs") + stage.listed("secrets")
    assert [each["metadata"]["name"] for each in left] == [first.name] * 2


def test_without_the_right_the_job_is_rejected_and_the_right_is_named(rig, stage):
    stage.withdraw_rights("secrets")
    with pytest.raises(Rejected, match="create and delete on secrets"):
        rig.create(with_secret(rig))
    assert stage.listed("jobs") == []
