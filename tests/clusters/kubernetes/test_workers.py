from datetime import UTC, datetime

import pytest

from tests.clusters.kubernetes.stage import JOBS, NAMESPACE
from tests.support import rig as rigs
from tests.support.cluster import Cluster
from tests.support.fault_proxy import FaultProxy
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster
build = rigs.build

DOCUMENT = {"user": "alice", "image": "torch:2", "script": "train.py", "resources": {"card": "T4"}}
CREATE_JOB = f"POST {JOBS}".encode()


def test_workers_adopt_a_job_whose_reply_was_lost_and_stop_another_across_an_outage(
    stage, tmp_path, postgres_url, redis_server
):
    plane, kubelet = stage.plane, stage.kubelet
    starts = {}
    with (
        FaultProxy(plane.port, plane.certificate, plane.key) as proxy,
        Cluster(
            tmp_path,
            postgres_url,
            redis_server.url,
            {"k8s": stage.settings() | {"url": proxy.url}},
        ) as cluster,
    ):
        client = cluster.client
        cluster.start_together()

        def run(log):
            job_id = client.submit(DOCUMENT).id
            eventually(lambda: client.get(job_id).state == "pending")
            name = client.get(job_id).attempts[0].remote_name
            starts[name] = datetime.now(UTC).replace(microsecond=0)
            kubelet.start(name, at=starts[name])
            kubelet.logs[name].write(log)
            eventually(lambda: client.get(job_id).state == "running")
            return job_id, name

        proxy.lose_reply(to=CREATE_JOB)
        adopted, adopted_name = run("损失 0.1\n".encode())
        stopped, stopped_name = run(b"epoch 1\n")
        assert proxy.lost_replies == 1
        assert "adopted" in [event.type for event in client.events(adopted)]

        with proxy.outage():
            kubelet.finish(adopted_name)
            assert client.stop(stopped).state == "stopping"
            eventually(lambda: any(event.type == "call_failed" for event in client.events(stopped)))
        assert client.wait(adopted, timeout=60).state == "succeeded"
        ended = client.wait(stopped, timeout=60)

        assert (ended.state, kubelet.pods(stopped_name)) == ("stopped", [])
        (attempt,) = ended.attempts
        assert attempt.started_at == starts[stopped_name]
        assert attempt.ended_at > attempt.started_at
        assert client.logs(adopted, timeout=60).text == "损失 0.1\n"
        assert client.logs(stopped, timeout=60).text == "epoch 1\n"
        assert proxy.count(CREATE_JOB) == 2
        created = {job["metadata"]["name"] for job in plane.call("GET", JOBS)["items"]}
        assert created == {adopted_name, stopped_name}


@pytest.mark.parametrize("step", [CREATE_JOB, f"PATCH {JOBS}".encode()], ids=["create", "start"])
def test_a_job_with_secrets_runs_once_whichever_reply_is_lost(stage, build, step):
    plane, kubelet = stage.plane, stage.kubelet
    secrets = f"/api/v1/namespaces/{NAMESPACE}/secrets"
    with FaultProxy(plane.port, plane.certificate, plane.key) as proxy:
        rig = build(k8s=stage.settings() | {"url": proxy.url})
        rig.client.set_secret("API_KEY", "swordfish", user="alice")
        proxy.lose_reply(to=step)
        job_id = rig.client.submit(DOCUMENT | {"secrets": ["API_KEY"]}).id

        rig.reach(job_id, "pending")

        (attempt,) = rig.client.get(job_id).attempts
        (secret,) = plane.call("GET", secrets)["items"]
        assert proxy.lost_replies == 1
        assert secret["metadata"]["ownerReferences"][0]["uid"] == attempt.remote_id
        kubelet.start(attempt.remote_name)
        kubelet.finish(attempt.remote_name)
        eventually(lambda: rig.run_for(1) or rig.state(job_id) == "succeeded")
        assert len(kubelet.pods(attempt.remote_name)) == 1
        assert plane.call("GET", secrets)["items"] == []
