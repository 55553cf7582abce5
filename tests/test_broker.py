"""The producer's side of the broker. fakeredis stands in for Redis."""

import base64
import json
import subprocess
import sys
import threading
from pathlib import Path

import fakeredis
import pytest
import redis

from pcm import Client
from pcm.broker import Broker, require_usable_settings
from pcm.config import load_config
from pcm.domain.duties import Duty, WakeUp
from pcm.services.shared.context import Context
from pcm.store import duties
from tests.support.waiting import eventually

JOB = {"user": "alice", "command": "true", "env": {"TOKEN": "env-value"}}


@pytest.fixture
def url():
    with fakeredis.TcpFakeServer(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield f"redis://127.0.0.1:{server.server_address[1]}/0"
        server.shutdown()
        thread.join()


@pytest.fixture
def queues(url):
    with redis.Redis.from_url(url) as connection:
        yield connection


@pytest.fixture
def broker(url, monkeypatch):
    # With this wait, each message has arrived when `send` returns, however busy the machine is.
    monkeypatch.setattr("pcm.broker._MAX_WAIT_SECONDS", 60)
    broker = Broker(url)
    yield broker
    broker.close()


@pytest.fixture
def context(url, broker):
    """A context on a database in which a control worker has registered the placing duty."""
    context = Context.open(load_config(broker_url=url), None)
    with context.db.write() as tx:
        duties.register(tx, [WakeUp(Duty.PLACE)])
    yield context
    context.close()


def calls(queues, name):
    sent = [json.loads(each) for each in reversed(queues.lrange(name, 0, -1))]
    assert all(each["content-type"] == "application/json" for each in sent)
    assert len({each["headers"]["id"] for each in sent}) == len(sent)
    return [(each["headers"]["task"], json.loads(base64.b64decode(each["body"]))) for each in sent]


def test_a_wake_up_is_a_celery_message_on_its_own_queue(broker, queues):
    broker.send([WakeUp(Duty.PLACE), WakeUp(Duty.SUBMIT, "东"), WakeUp(Duty.POLL, "东")])
    assert calls(queues, "pcm.control") == [("pcm.place", [[], {}, {}])]
    assert calls(queues, "pcm.platform.东") == [
        ("pcm.submit", [["东"], {}, {}]),
        ("pcm.poll", [["东"], {}, {}]),
    ]


def test_a_long_queue_gets_no_more_wake_ups(broker, queues):
    queues.lpush("pcm.control", *["request"] * 99)
    broker.send([WakeUp(Duty.PLACE)] * 3 + [WakeUp(Duty.POLL, "east")])
    assert (queues.llen("pcm.control"), queues.llen("pcm.platform.east")) == (100, 1)


def test_a_queue_that_fills_and_empties_quickly_is_measured_again(broker, queues, monkeypatch):
    monkeypatch.setattr("pcm.broker._LENGTHS_KEPT_SECONDS", 600)
    for _ in range(12):
        broker.send([WakeUp(Duty.PLACE)] * 10)
    when_full = queues.llen("pcm.control")

    queues.delete("pcm.control")
    broker.send([WakeUp(Duty.PLACE)])

    assert (when_full, queues.llen("pcm.control")) == (100, 1)


def test_a_queue_that_others_have_filled_is_noticed_after_a_moment(broker, queues, monkeypatch):
    monkeypatch.setattr("pcm.broker._LENGTHS_KEPT_SECONDS", 0)
    broker.send([WakeUp(Duty.PLACE)])
    queues.lpush("pcm.control", *["request"] * 99)

    broker.send([WakeUp(Duty.PLACE)])

    assert queues.llen("pcm.control") == 100


def test_checking_the_settings_writes_nothing_and_an_outage_is_no_fault_of_theirs(redis_server):
    require_usable_settings(redis_server.url, subscribes=True)
    with redis.Redis.from_url(redis_server.url) as connection:
        assert connection.dbsize() == 0
    redis_server.stop()
    require_usable_settings(redis_server.url, subscribes=True)


def test_submits_share_one_wake_up_until_a_worker_takes_it(url, context, queues, monkeypatch):
    monkeypatch.setattr(
        "pcm.services.shared.context._RESEND_WAKE_UP_AFTER", context.config.lease * 10
    )
    with Client(broker_url=url) as client:
        for _ in range(5):
            client.submit(JOB)
        assert calls(queues, "pcm.control") == [("pcm.place", [[], {}, {}])]
        with context.db.write() as tx:
            duties.clear_wake_up(tx, WakeUp(Duty.PLACE))
        client.submit(JOB)
    assert queues.llen("pcm.control") == 2


HOST = """
import json, sys
import celeryconfig, workers
from pcm import Client

with Client(broker_url=sys.argv[1]) as client:
    job = client.submit({"user": "alice", "command": "true"})
    assert client.get(job.id).state == "queued"
    loaded = sorted(sys.modules)

    import celery
    app = celery.Celery("host")
    assert client.stop(job.id).state == "stopped"
    client.submit({"user": "alice", "command": "true"})
    assert celery.current_app.main == "host"
    assert not [name for name in app.tasks if name.startswith("pcm")]
    assert app.conf.broker_url == sys.argv[2]
    assert workers.OWNER == celeryconfig.OWNER == "host"
    print(json.dumps(loaded), flush=True)
    sys.stdin.read()
"""


def test_a_client_leaves_its_host_program_alone(url, context, queues, monkeypatch):
    for name in ("workers.py", "celeryconfig.py"):
        Path(name).write_text("OWNER = 'host'")
    hosts_url = url.removesuffix("0") + "1"
    monkeypatch.setenv("CELERY_BROKER_URL", hosts_url)
    command = [sys.executable, "-c", HOST, url, hosts_url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        loaded = json.loads(host.stdout.readline())
        eventually(lambda: queues.llen("pcm.control"))
    assert host.returncode == 0
    with redis.Redis.from_url(hosts_url) as hosts_queues:
        assert hosts_queues.dbsize() == 0
    assert "kombu" in loaded
    assert not {"celery", "requests", "flower"} & set(loaded)
    assert not [name for name in loaded if name.endswith(".adapter") and name.startswith("pcm.")]
