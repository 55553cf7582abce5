"""Each hook in `workers.celery_hooks` has its effect in a real worker or scheduler.

`Messaging` is covered by `test_kombu_hooks.py`, `consumed_queues` by `test_lifecycle.py`, and
`BeatScheduler.apply_entry` by `test_beat.py`.
"""

import base64
import json
import re
import subprocess
import sys

import pytest
import redis

from tests.end_to_end.manual import RawSender, message
from tests.end_to_end.site import document, open_site
from tests.support.cluster import Cluster
from tests.support.servers import Redis
from tests.support.waiting import eventually

SECRET = "env-value-77ab"
PRIVATE = document(name="visible", env={"TOKEN": SECRET})


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    """A worker that logs at the debug level. There is no beat, so it runs only what is sent."""
    with open_site(tmp_path_factory.mktemp("site"), postgres) as site, site.redis.pubsub() as tap:
        tap.psubscribe("*celeryev*")
        site.tap, site.heard = tap, []
        site.worker = site.cluster.worker("pcm.control,pcm.platform.east", "debug")
        site.cluster.wait_until_ready(site.worker)
        yield site


def events(site):
    """Return every event that the worker has published so far."""
    while published := site.tap.get_message(timeout=0.05):
        if published["type"] == "pmessage":
            body = json.loads(base64.b64decode(json.loads(published["data"])["body"]))
            site.heard += body if isinstance(body, list) else [body]
    return site.heard


def events_of(site, task_id):
    return [event for event in events(site) if event.get("uuid") == task_id]


def final_events_of(site, task_id):
    eventually(lambda: "task-succeeded" in [each["type"] for each in events_of(site, task_id)])
    return events_of(site, task_id)


def run(site, task, *args, **kwargs):
    """Have the worker run a task. Return its id, and Celery's log line for its success."""
    sent = message([args, kwargs, {}], task)
    site.raw.push(sent)
    task_id = sent["headers"]["id"]
    line = eventually(lambda: re.search(rf".*{task_id}\] succeeded.*", log(site)))
    return task_id, line[0]


def log(site):
    return site.cluster.log(site.worker)


def test_events_show_a_summary_of_the_arguments_and_the_queue(site):
    task_id, _ = run(site, "pcm.stop", PRIVATE, by=PRIVATE)
    received, *later = final_events_of(site, task_id)

    assert "'name': 'visible'" in received["args"]
    assert "'name': 'visible'" in received["kwargs"]
    assert SECRET not in received["args"] + received["kwargs"]
    assert [event["routing_key"] for event in later] == ["pcm.control"] * 2


def test_events_and_the_log_show_nothing_of_the_document_in_an_answer(site):
    sent = document(key="short", script="private-word.py", labels={"a": "private-word"})
    task_id, line = run(site, "pcm.schedule", sent)
    succeeded = final_events_of(site, task_id)[-1]

    assert succeeded["result"].startswith("{'id': ")
    assert "private-word" not in line + json.dumps(events_of(site, task_id))


def test_the_log_names_the_platform_from_the_summary_of_the_arguments(site):
    assert run(site, "pcm.submit", "east")[1].endswith(" platform=east")
    assert run(site, "pcm.submit", "too-long-to-show" * 5)[1].endswith(" platform=...")


def test_the_debug_log_has_no_message_body(site):
    run(site, "pcm.status", {"TOKEN": SECRET})
    assert " DEBUG " in log(site)
    assert SECRET not in log(site)


def test_inspecting_a_worker_shows_only_the_summary(site):
    sent = message([[PRIVATE], {}, {}])
    sent["headers"]["eta"] = "2999-01-01T00:00:00+00:00"
    site.raw.push(sent)
    eventually(lambda: events_of(site, sent["headers"]["id"]))
    node = re.search(r"(\S+) ready\.", log(site))[1]

    inspect = site.cluster.celery("inspect", "-t", "60", "-d", node, "scheduled")

    assert inspect.wait(90) == 0
    assert "visible" in site.cluster.log(inspect)
    assert SECRET not in site.cluster.log(inspect)


def test_a_duty_sends_its_events_only_if_its_run_was_not_idle(site):
    idle_id, _ = run(site, "pcm.submit", "east")
    # The worker does not serve west, and a run that says so is not idle.
    busy_id, _ = run(site, "pcm.poll", "west")
    received, started, succeeded = final_events_of(site, busy_id)

    assert (received["type"], started["type"]) == ("task-received", "task-started")
    assert (received["name"], received["args"]) == ("pcm.poll", "['west']")
    assert succeeded["result"] == "this worker does not serve that platform"
    assert events_of(site, idle_id) == []


def test_a_worker_neither_gossips_nor_mingles_and_beats_every_five_seconds(site):
    online = eventually(lambda: [each for each in events(site) if each["type"] == "worker-online"])
    steps = set(re.findall(r"Consumer: Starting (\w+)", log(site)))

    assert online[0]["freq"] == 5
    assert "Heart" in steps
    assert not {"Gossip", "Mingle"} & steps


def test_the_json_log_has_no_banner_and_no_routine_lines(tmp_path, redis_server):
    platforms, env = {"here": {"type": "local"}}, {"PCM_LOG_FORMAT": "json"}
    with Cluster(tmp_path, None, redis_server.url, platforms, env=env) as cluster:
        # With one thread, the tasks run in the order in which they are sent.
        worker = cluster.celery("worker", "-l", "info", "-c", "1")
        cluster.wait_until_ready(worker)
        with redis.Redis.from_url(redis_server.url) as connection:
            RawSender(connection).push(message([["here"], {}, {}], "pcm.submit"))
            RawSender(connection).push(message([["nosuchjob"], {}, {}], "pcm.status"))
        eventually(lambda: re.search(r"pcm.status\S+ succeeded.*\n", cluster.log(worker)))
        text = cluster.log(worker)

    assert "[queues]" not in text
    lines = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    tasks = [line["task"] for line in lines if "task" in line]
    assert (tasks.count("pcm.submit"), tasks.count("pcm.status")) == (0, 1)


def test_a_worker_refuses_any_pool_but_threads(tmp_path, redis_server):
    with Cluster(tmp_path, None, redis_server.url, {}) as cluster:
        worker = cluster.celery("worker", "-l", "info", "--pool", "solo")
        eventually(lambda: worker.poll() is not None or " ready." in cluster.log(worker))
        assert "need the threads pool" in cluster.log(worker)


def test_the_one_process_runner_is_recognised_and_needs_no_broker(tmp_path):
    with Cluster(tmp_path, None, None, {}) as cluster:
        runner = cluster.start("workers")
        eventually(lambda: runner.poll() is not None or "ready\n" in cluster.log(runner))
        assert runner.poll() is None


# This runs in its own process, because importing `workers` makes its app the current one.
BEAT = """
import contextlib, datetime, json, logging, kombu.utils.functional, redis
from workers import app
from workers.beat import Ticker

now = app.now()
app.now = lambda: now
ticker = Ticker(app)
first_wait = ticker.tick()

def tick_when_due():
    global now
    now += datetime.timedelta(seconds=2)
    ticker.tick()

tick_when_due()
with contextlib.suppress(redis.ConnectionError):
    redis.Redis.from_url(app.conf.broker_url).shutdown(nosave=True)
tick_when_due()

def sleep(seconds, slept=[]):
    slept.append(seconds)
    if sum(slept) > 10:
        raise SystemExit

pauses, kombu.utils.functional.sleep = [], sleep
logging.getLogger("celery.beat").addFilter(lambda record: pauses.append(record.args[-1]))
with contextlib.suppress(SystemExit):
    tick_when_due()
print(json.dumps({"first_wait": first_wait, "pauses": pauses}))
"""


@pytest.fixture(scope="module")
def beat():
    with Redis() as broker, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PCM_BROKER_URL", broker.url)
        output = subprocess.run([sys.executable, "-c", BEAT], stdout=subprocess.PIPE, check=True)
    return json.loads(output.stdout)


def test_beat_sleeps_for_the_whole_interval(beat):
    # The program's clock stands still, so this is a calculation and not a measurement.
    assert beat["first_wait"] == pytest.approx(1, abs=0.001)


def test_beat_waits_for_a_new_connection_after_a_failure(beat):
    assert beat["pauses"] == [1, 2, 3, 3, 3]
