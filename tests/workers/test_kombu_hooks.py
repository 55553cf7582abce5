"""Each hook in `workers.kombu_hooks` has its effect through the real kombu, on a real Redis."""

import json
import subprocess
import sys

import pytest
import redis

from tests.end_to_end.manual import RawSender, message
from tests.support.cluster import Cluster
from tests.support.servers import Redis, TlsRedis
from tests.support.waiting import eventually

# This runs in its own process, because importing `workers` makes its app the current one.
PROGRAM = """
import contextlib, json, kombu, kombu.exceptions, kombu.utils.functional, redis
from workers import app

def outcome(step):
    try:
        step()
    except Exception as error:
        return repr(error)

connection, taken = app.connection_for_read(), []
channels = {"tasks": connection.default_channel, "events": connection.channel()}
for name, channel in channels.items():
    kombu.Consumer(channel, [kombu.Queue(name)], on_message=taken.append).consume()
for _ in range(2):
    connection.Producer().publish("request", routing_key="tasks")
    connection.drain_events(timeout=60)
with contextlib.suppress(TimeoutError):
    connection.drain_events(timeout=0.01)
with contextlib.suppress(redis.ConnectionError):
    redis.Redis.from_url(app.conf.broker_url).shutdown(nosave=True)

connection.collect()
errors = [outcome(step) for step in (connection.close, taken[0].ack, taken[1].reject)]

kombu.utils.functional.sleep = lambda seconds: None
pauses = []
for connection in (app.connection_for_read(), app.connection_for_write()):
    with contextlib.suppress(kombu.exceptions.OperationalError):
        connection.ensure_connection(lambda error, pause: pauses.append(pause), 20)
print(json.dumps({"errors": errors, "pauses": pauses}))
"""


@pytest.fixture(scope="module")
def after_redis_ends():
    with Redis() as broker, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PCM_BROKER_URL", broker.url)
        output = subprocess.run([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, check=True)
    return json.loads(output.stdout)


UNTRUSTING_PROGRAM = """
import json, kombu.exceptions
from workers import app

connection = app.connection_for_read()
try:
    connection.ensure_connection(max_retries=0)
except kombu.exceptions.OperationalError as error:
    print(json.dumps({"error": str(error), "details": connection.info()["ssl"]}))
"""


@pytest.fixture(scope="module")
def with_an_untrusted_certificate():
    with TlsRedis() as broker, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PCM_BROKER_URL", f"{broker.url}?ssl_password=hunter2")
        return json.loads(subprocess.check_output([sys.executable, "-c", UNTRUSTING_PROGRAM]))


def test_an_error_that_a_setting_causes_has_its_remedy(with_an_untrusted_certificate):
    assert with_an_untrusted_certificate["error"].count("set broker_ca_file") == 1


def test_a_connections_details_omit_the_keys_passphrase(with_an_untrusted_certificate):
    assert set(with_an_untrusted_certificate["details"]) == {"ssl_cert_reqs", "ssl_check_hostname"}


def test_a_broken_connection_is_closed_and_its_messages_settled_without_error(after_redis_ends):
    assert after_redis_ends["errors"] == [None, None, None]


def test_however_long_the_broker_is_away_it_is_tried_every_three_seconds(after_redis_ends):
    assert after_redis_ends["pauses"] == [1, 2, *[3] * 18] * 2


def test_a_worker_drops_what_is_not_json_and_answers_a_malformed_message(tmp_path, redis_server):
    with (
        Cluster(tmp_path, None, redis_server.url, {}) as cluster,
        redis.Redis.from_url(redis_server.url) as connection,
    ):
        worker, sender = cluster.worker("pcm.control"), RawSender(connection)
        malformed = message([[], {}, {}]) | {"body": None}
        sender.push(b"not JSON")
        sender.push(malformed)
        eventually(lambda: "refused a message" in cluster.log(worker) or worker.poll() is not None)

        assert "dropped a message that is not JSON" in cluster.log(worker)
        assert worker.poll() is None
        assert sender.answer(malformed)["error"]["message"] == "body: is required, as text"
