"""A schedule whose job has a secret, through two beats, Redis and real Celery workers."""

from datetime import timedelta

import pytest
import yaml

from pcm.store import schedules
from pcm.store.schedules import ScheduleKey
from tests.support.cluster import Cluster
from tests.support.waiting import eventually

VALUE = "sk-live-0123456789"


@pytest.fixture
def cluster(tmp_path, empty_postgres_url, redis_server):
    with Cluster(tmp_path, empty_postgres_url, redis_server.url, {"here": {"type": "local"}}) as it:
        settings = yaml.safe_load(it.config_file.read_text()) | {"secret_key": "${SECRET_KEY}"}
        it.config_file.write_text(yaml.safe_dump(settings))
        yield it


def test_two_beats_and_two_control_workers_run_an_occurrence_once(cluster):
    client = cluster.client
    control = [cluster.worker("pcm.control") for _ in range(2)]
    cluster.celery("beat"), cluster.celery("beat")
    cluster.env["SECRET_KEY"] = "only this worker has the key"
    cluster.wait_until_ready(*control, cluster.platform_worker("here"))
    cluster.wait_until_synced()
    client.set_secret("API_KEY", VALUE, user="alice")
    job = {"user": "alice", "command": 'echo "$API_KEY ${#API_KEY}"', "secrets": ["API_KEY"]}
    names = [f"s{number}" for number in range(5)]
    for name in names:
        client.add_schedule(name, job, cron="0 0 29 2 *", overlap="allow")

    # The database's clock cannot be moved, so the schedules are made due.
    with cluster.database.write() as tx:
        for name in names:
            schedules.update(tx, ScheduleKey("alice", name), next_at=tx.now + timedelta(seconds=2))
    eventually(lambda: all(each.last_run_state == "succeeded" for each in client.schedules()))

    jobs = client.list()
    assert sorted(each.labels["schedule"] for each in jobs) == names
    assert client.logs(jobs[0].id, timeout=60).text == f"*** {len(VALUE)}\n"
    assert VALUE not in cluster.output()
