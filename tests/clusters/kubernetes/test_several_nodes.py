from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from pcm.platforms import AttemptState, PlatformError, Rejected, Work
from tests.clusters.kubernetes.stage import JOBS, NAMESPACE
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

START = datetime(2026, 3, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)
WORK = Work(image="torch:2", command="true", nodes=2)


def two_nodes(rig, card=None):
    offers = [each for each in rig.adapter.specs().offers if each.card == card]
    launch = replace(rig.launch(WORK), offer=max(offers, key=lambda offer: offer.cards))
    return replace(rig.create(launch), nodes=2)


@pytest.fixture
def job(rig, stage):
    """A job whose two nodes run."""
    job = two_nodes(rig)
    for rank in (0, 1):
        stage.kubelet.start(job.name, at=START + rank * timedelta(seconds=5), rank=rank)
        stage.kubelet.logs[f"{job.name}-{rank}"].write(b"rank %d\n" % rank)
    return job


def test_a_job_succeeds_when_its_last_node_does(rig, stage, job):
    assert len({pod["spec"]["nodeName"] for pod in stage.kubelet.pods(job.name)}) == 2
    stage.kubelet.finish(job.name, at=START + HOUR, rank=1)
    eventually(lambda: stage.plane.call("GET", f"{JOBS}/{job.name}")["status"].get("succeeded"))
    for seen in (rig.adapter.statuses([job]), rig.adapter.active()):
        assert [(each.id, each.state) for each in seen] == [(job.id, AttemptState.RUNNING)]
    stage.kubelet.finish(job.name, at=START + 2 * HOUR, rank=0)
    seen = rig.wait_for(job, AttemptState.SUCCEEDED)
    assert (seen.started_at, seen.ended_at, seen.exit_code) == (START, START + 2 * HOUR, 0)


def test_one_failure_ends_every_node_and_the_job_lasts_until_they_are_gone(rig, stage, job):
    stage.kubelet.slow_to_die.add(job.name)
    stage.kubelet.finish(job.name, 3, at=START + HOUR, rank=1)
    eventually(lambda: rig.poll([job])[job.id].word == "Terminating")
    assert rig.adapter.status(job).state == AttemptState.RUNNING
    released_at = datetime.now(UTC).replace(microsecond=0)
    stage.kubelet.slow_to_die.remove(job.name)

    seen = rig.wait_for(job, AttemptState.FAILED)
    assert (seen.message, seen.exit_code, seen.started_at) == ("node 1: exit code 3", 3, START)
    assert seen.ended_at >= released_at
    assert [pod["status"]["phase"] for pod in stage.kubelet.pods(job.name)] == ["Failed"]
    assert rig.adapter.logs(job, None).data == b"==> node 0 <==\nrank 0\n\n==> node 1 <==\nrank 1\n"


def test_one_eviction_ends_every_node(rig, stage, job):
    name = stage.kubelet.placed(job.name, 1)["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    stage.plane.call("POST", f"/api/v1/namespaces/{NAMESPACE}/pods/{name}/eviction", eviction)
    eventually(lambda: not stage.kubelet.pods(job.name))
    assert rig.wait_for(job, AttemptState.FAILED).message == "the pod was evicted"


def test_a_stop_after_one_node_has_succeeded_stops_the_other_and_is_no_success(rig, stage, job):
    stage.kubelet.finish(job.name, rank=1)
    seen = rig.stop(job)
    assert (seen.state, seen.started_at) == (AttemptState.STOPPED, START)
    assert [pod["status"]["phase"] for pod in stage.kubelet.pods(job.name)] == ["Succeeded"]


def test_a_job_that_has_only_some_of_its_nodes_is_running_and_says_so(rig, stage):
    job = two_nodes(rig, "A100")
    (pod,) = eventually(
        lambda: [x for x in stage.kubelet.pods(job.name) if "nodeName" in x["spec"]]
    )
    eventually(lambda: "Insufficient nvidia.com/gpu" in (rig.adapter.status(job).message or ""))
    stage.kubelet.start(job.name, rank=int(pod["metadata"]["name"].split("-")[1]))
    assert rig.wait_for(job, AttemptState.RUNNING).word == "Running on 1 of 2 nodes"
    assert rig.stop(job).state == AttemptState.STOPPED
    assert stage.kubelet.pods(job.name) == []


def test_each_nodes_lines_come_once_even_while_another_node_gives_no_log(rig, stage, job):
    kubelet, cursor = stage.kubelet, rig.adapter.logs(job, None).cursor
    kubelet.broken_logs.add(f"{job.name}-0")
    for rank in (0, 1):
        kubelet.logs[f"{job.name}-{rank}"].write(b"more from %d\n" % rank)
    page = rig.adapter.logs(job, cursor)
    assert page.data == b"more from 1\n"
    with pytest.raises(PlatformError, match="node gives no log"):
        rig.adapter.logs(job, page.cursor)
    kubelet.broken_logs.clear()
    assert rig.adapter.logs(job, page.cursor).data == b"\n==> node 0 <==\nmore from 0\n"


@pytest.mark.parametrize("lacking", ["the Service", "the right to read it"])
def test_a_namespace_that_is_set_up_for_one_node_refuses_only_several(connect, stage, lacking):
    def leave_out(manifest):
        if manifest["kind"] == "Role" and lacking != "the Service":
            manifest["rules"] = [x for x in manifest["rules"] if x["resources"] != ["services"]]
        return manifest["kind"] == "Service"

    rig = connect(namespace=stage.new_namespace(leave_out=leave_out))
    with pytest.raises(Rejected, match=r"needs the Service pcm-nodes.*job-runner-role\.yaml"):
        two_nodes(rig)
    assert not rig.adapter.active()
    assert rig.stop(rig.running()).state == AttemptState.STOPPED
