"""The doctor fails on servers that answer, but that workers could not use."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import redis

from pcm.services.monitoring import diagnosis, server_diagnosis
from tests.support.namespaces import SmallDisk, run_isolated
from tests.support.servers import HOST, reserve_port


def check_database(folder, url):
    (folder / "pcm.yaml").write_text(f"database_url: {url}")
    checks = diagnosis.diagnose(str(folder / "pcm.yaml"))
    return next(each for each in checks if each.check == "database")


@pytest.fixture
def admin(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        yield client


@pytest.fixture
def as_user(redis_server, admin):
    """Make the manual's ACL user, less the rules that match a pattern, and return its URL."""

    def as_user(without="none"):
        manual = (Path(__file__).parents[2] / "docs/servers.md").read_text()
        rules = re.search(r"^user pcm (.*)", manual, re.MULTILINE)[1].split()
        kept = [rule for rule in rules if not re.match(without, rule)]
        admin.execute_command("ACL", "SETUSER", "pcm", "resetchannels", *kept)
        return redis_server.url.replace("//", "//pcm:PASSWORD@")

    return as_user


def test_a_usable_broker_passes_and_no_worker_could_notice_the_check(admin, as_user):
    assert server_diagnosis.check_broker(as_user()).result == "ok"
    assert admin.keys() == []
    assert admin.info("commandstats").get("cmdstat_publish", {"calls": 0})["calls"] == 0
    assert admin.acl_log() == []


@pytest.mark.parametrize(
    ("setting", "value", "advice"),
    [("maxmemory", 1, "raise Redis's `maxmemory`"), ("min-replicas-to-write", 1, "replicas")],
)
def test_a_broker_that_refuses_writes_fails(redis_server, admin, setting, value, advice):
    admin.config_set(setting, value)
    check = server_diagnosis.check_broker(redis_server.url)
    assert check.result == "failed"
    assert advice in check.advice


@pytest.mark.parametrize(
    ("policy", "limit", "result"),
    [
        ("allkeys-lru", "1gb", "warning"),
        ("allkeys-random", "1gb", "warning"),
        ("allkeys-lru", 0, "ok"),
        ("volatile-lru", "1gb", "ok"),
        ("noeviction", "1gb", "ok"),
    ],
)
def test_a_broker_that_may_evict_a_queue_gets_a_warning(admin, as_user, policy, limit, result):
    admin.config_set("maxmemory-policy", policy)
    admin.config_set("maxmemory", limit)
    check = server_diagnosis.check_broker(as_user())
    assert check.result == result
    assert ("noeviction" in (check.advice or "")) == (result == "warning")


def test_a_user_who_may_not_read_the_eviction_policy_passes(as_user):
    assert server_diagnosis.check_broker(as_user(without=r"\+info")).result == "ok"


def test_a_stopped_broker_fails(redis_server):
    redis_server.stop()
    check = server_diagnosis.check_broker(redis_server.url)
    assert (check.result, "refused" in check.detail) == ("failed", True)
    assert "start Redis" in check.advice


def test_a_read_only_replica_fails(redis_server, admin):
    with reserve_port() as primary:
        admin.replicaof(HOST, primary.getsockname()[1])
        check = server_diagnosis.check_broker(redis_server.url)
    assert check.result == "failed"
    assert "the primary" in check.advice


@pytest.mark.parametrize(
    "without", ["&", "&.*pidbox", "&.*celeryev", "&celery-task", "~unacked", r"\+lpush"]
)
def test_a_user_without_a_right_that_workers_need_fails(as_user, without):
    check = server_diagnosis.check_broker(as_user(without))
    assert check.result == "failed"
    assert "ACL" in check.advice
    assert "PASSWORD" not in repr(check)


def test_a_read_only_postgresql_fails(tmp_path, postgres_url):
    assert check_database(tmp_path, postgres_url).result == "ok"
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        assert connection.execute("SELECT * FROM workers").fetchall() == []
        name = connection.info.dbname
        connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    check = check_database(tmp_path, postgres_url)
    assert check.result == "failed"
    assert "read-only" in check.detail


def fill_the_databases_disk(folder):
    disk = SmallDisk(folder / "disk")
    url = f"sqlite:///{disk.path}/pcm.db"
    assert check_database(folder, url).result == "ok"
    with disk.full():
        closed = check_database(folder, url)
    # While a worker has the file open, its log has room that a small write can reuse.
    with closing(sqlite3.connect(disk.path / "pcm.db")) as worker:
        worker.executescript("VACUUM; PRAGMA wal_checkpoint(RESTART)")
        with disk.full():
            in_use = check_database(folder, url)
    for check in (closed, in_use):
        assert check.result == "failed"
        assert "No space left on device" in check.detail
        assert "free space" in check.advice


def test_sqlite_on_a_full_disk_fails(tmp_path):
    run_isolated(fill_the_databases_disk, tmp_path)


def test_a_file_that_is_no_database_is_not_called_a_stopped_server(tmp_path):
    (tmp_path / "pcm.db").write_text("These are somebody's notes. " * 100)
    check = check_database(tmp_path, f"sqlite:///{tmp_path}/pcm.db")
    assert check.result == "failed"
    assert "the file is PCM's database" in check.advice
