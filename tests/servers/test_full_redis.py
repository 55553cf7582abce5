"""Real workers on a Redis that fills up while they run."""

import redis

from tests.support.cluster import Cluster
from tests.support.doctor import diagnose
from tests.support.waiting import eventually


def test_a_full_redis_is_named_without_tracebacks_and_work_resumes(tmp_path, redis_server):
    database, platforms = f"sqlite:///{tmp_path / 'pcm.db'}", {"local": {"type": "local"}}
    with (
        Cluster(tmp_path, database, redis_server.url, platforms) as cluster,
        redis.Redis.from_url(redis_server.url) as admin,
    ):
        cluster.start_together()
        admin.config_set("maxmemory", 1)
        job = cluster.client.submit({"user": "alice", "command": "true"})
        eventually(lambda: cluster.output().count("maxmemory") >= 4)

        admin.config_set("maxmemory", 0)

        assert cluster.client.wait(job.id, timeout=90).state == "succeeded"
        assert "Traceback" not in cluster.output()


def test_the_doctor_blames_a_full_redis_and_not_the_workers(tmp_path, redis_server):
    database, platforms = f"sqlite:///{tmp_path / 'pcm.db'}", {"local": {"type": "local"}}
    with (
        Cluster(tmp_path, database, redis_server.url, platforms) as cluster,
        redis.Redis.from_url(redis_server.url) as admin,
    ):
        admin.config_set("maxmemory", 1)

        checks = diagnose(cluster.config_file)

    assert "maxmemory" in checks["broker"].advice
    assert checks["pcm.control"].advice.startswith("mend the broker first")
