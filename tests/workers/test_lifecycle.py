import pytest
import sqlalchemy as sa

from tests.support.cluster import Cluster


@pytest.fixture
def cluster(tmp_path, redis_server):
    with Cluster(tmp_path, None, redis_server.url, {"here": {"type": "local"}}) as cluster:
        yield cluster


def refusal(cluster, worker):
    assert worker.wait(60) == 2
    assert "Traceback" not in cluster.log(worker)
    return cluster.log(worker)


def test_a_worker_refuses_a_newer_schema(cluster):
    with cluster.database.write() as tx:
        tx.run(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    assert "schema 9999, which is newer" in refusal(cluster, cluster.worker("pcm.control"))


def test_a_worker_refuses_a_queue_that_is_not_configured(cluster):
    # A platform's bare name is not its queue, and nothing would ever be sent there.
    workers = {queue: cluster.worker(queue) for queue in ("pcm.platform.there", "here")}
    for queue, worker in workers.items():
        assert f"the queue {queue} is not one of" in refusal(cluster, worker)
        assert "pcm.control, pcm.platform.here" in cluster.log(worker)


def test_a_separate_worker_refuses_to_run_without_a_broker(tmp_path):
    with Cluster(tmp_path, None, None, {}) as cluster:
        assert "need a broker_url" in refusal(cluster, cluster.worker("pcm.control"))
