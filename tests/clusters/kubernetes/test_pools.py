"""Pools of nodes that are scaled to zero, tainted or ailing, as a job's owner sees them."""

import pytest

from pcm import PcmError
from tests.support import rig as rigs
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("pool")]
build = rigs.build

POOL = {"pool": "elastic"}
JOB = {"user": "alice", "image": "torch:2", "command": "true", "resources": {"card": "H100"}}


@pytest.fixture
def pool(stage):
    """A node with a card and one without, which the other tests' settings do not select."""
    size, card = {"cpu": "8", "memory": "32Gi"}, {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}
    stage.kubelet.add_node("small", size, POOL)
    stage.kubelet.add_node("h100", size | {"nvidia.com/gpu": "1"}, POOL | card)
    yield
    stage.plane.call("DELETE", "/api/v1/nodes", labelSelector="pool=elastic")


def entry(stage, **settings):
    return stage.settings() | {"node_selector": POOL, "auto_shelve": True} | settings


def sync(rig):
    (report,) = rig.answer(rig.client.sync_specs)
    assert report.error is None


def taint(stage, key):
    taints = [{"key": key, "effect": "NoSchedule"}]
    stage.plane.call("PATCH", "/api/v1/nodes/h100", {"spec": {"taints": taints}})


def waiting_pod(stage, rig):
    job_id = rig.client.submit(JOB).id
    rig.reach(job_id, "pending")
    (pod,) = eventually(lambda: stage.kubelet.pods(rig.attempts(job_id)[0].remote_name))
    assert "nodeName" not in pod["spec"]
    return pod


def test_a_pool_that_is_scaled_to_zero_gets_a_pending_pod_from_another_host(
    stage, build, monkeypatch
):
    rig = build(k8s=entry(stage, autoscaling=True))
    sync(rig)
    stage.plane.call("DELETE", "/api/v1/nodes/h100")
    # The new worker shares only the database with the old one.
    monkeypatch.setenv("PCM_HOME", str(stage.folder / "another-home"))
    rig.restart()
    sync(rig)

    resources = waiting_pod(stage, rig)["spec"]["containers"][0]["resources"]
    (spec,) = [each for each in rig.client.specs() if each.cards]
    assert resources["requests"] == {
        "nvidia.com/gpu": "1",
        "cpu": f"{spec.default_cpu:g}",
        "memory": str(spec.default_memory_bytes),
    }


def test_a_job_for_a_card_on_a_tainted_node_is_told_the_taint(stage, build):
    taint(stage, "example.org/reserved")
    rig = build(k8s=entry(stage))
    sync(rig)
    with pytest.raises(PcmError, match=r"H100.*taint example.org/reserved.*`tolerations`"):
        rig.client.submit(JOB)


def test_a_job_waits_for_a_node_that_has_restarted_and_counts_no_cards_yet(stage, build):
    rig = build(k8s=entry(stage))
    sync(rig)
    taint(stage, "node.kubernetes.io/not-ready")
    none = {"nvidia.com/gpu": "0"}
    status = {"status": {"allocatable": none, "capacity": none}}
    stage.plane.call("PATCH", "/api/v1/nodes/h100/status", status)
    sync(rig)
    waiting_pod(stage, rig)
