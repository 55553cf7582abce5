import socket

import psycopg
import pytest
import redis

from tests.support.servers import HOST, find_program
from tests.support.waiting import eventually


def test_a_database_is_utf8_and_is_dropped_even_while_in_use(postgres):
    with postgres.database() as url:
        left_open = psycopg.connect(url)
        assert left_open.execute("SELECT length('训练')").fetchone() == (2,)
    left_open.close()
    with pytest.raises(psycopg.OperationalError, match="does not exist"):
        psycopg.connect(url)


def test_postgres_keeps_its_address_and_data_across_a_stop(own_postgres):
    with psycopg.connect(own_postgres.url) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7")
    own_postgres.stop()
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(own_postgres.url)
    own_postgres.start()
    with psycopg.connect(own_postgres.url) as connection:
        assert connection.execute("TABLE kept").fetchall() == [(7,)]


@pytest.mark.parametrize("action", ["flush", "restart"])
def test_redis_can_be_emptied(redis_server, action):
    with redis.Redis.from_url(redis_server.url) as client:
        client.set("key", 1)
    getattr(redis_server, action)()
    with redis.Redis.from_url(redis_server.url) as client:
        assert client.dbsize() == 0


def test_frozen_redis_answers_only_once_thawed(redis_server):
    redis_server.freeze()
    with socket.create_connection((HOST, redis_server.port), timeout=0.2) as connection:
        connection.sendall(b"PING\r\n")
        with pytest.raises(TimeoutError):
            connection.recv(16)
        redis_server.thaw()
        connection.settimeout(60)
        assert connection.recv(16) == b"+PONG\r\n"


@pytest.mark.parametrize(
    ("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)]
)
def test_a_missing_program_is_a_skip_but_a_failure_in_ci(monkeypatch, tmp_path, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="install") as raised:
        find_program("redis-server", "redis-server")
    assert raised.type is outcome


def test_a_wait_that_times_out_shows_what_it_waited_for():
    arrivals = []
    with pytest.raises(AssertionError, match=r"still \[\] after 0 s: .*arrivals"):
        eventually(lambda: arrivals, timeout=0)
