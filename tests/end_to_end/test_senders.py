"""Every way in, with control, platform, beat and Flower as separate processes."""

import base64
import json
import pickle
import re
import subprocess
import sys
from contextlib import suppress
from urllib.parse import quote

import psycopg
import pytest
import requests

from tests.end_to_end import manual
from tests.end_to_end.site import document, open_site
from tests.support.waiting import eventually

SECRET = "env-value-5f0c2b"
PRIVATE = document(env={"TOKEN": SECRET})


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, postgres):
    with open_site(tmp_path_factory.mktemp("site"), postgres) as site, site.redis.pubsub() as tap:
        tap.psubscribe("*celeryev*")
        site.tap, cluster = tap, site.cluster
        cluster.forking = False
        cluster.env["FLOWER_UNAUTHENTICATED_API"] = "true"
        site.flower = cluster.celery("flower", "--port=0")
        site.control = cluster.worker("pcm.control", "debug")
        site.platforms = cluster.worker("pcm.platform.east,pcm.platform.west", "debug")
        cluster.celery("beat")
        cluster.wait_until_ready(site.control, site.platforms)
        cluster.wait_until_synced()
        site.flower_url = eventually(
            lambda: re.search(r"Visit me at (http://\S+)", cluster.log(site.flower))
        )[1]
        eventually(lambda: flower_task(site, ask_for_nothing(site), patient=False))
        yield site


def ask_for_nothing(site):
    sent = manual.message([["nosuchjob"], {}, {}], "pcm.status")
    site.raw.push(sent)
    assert site.raw.answer(sent)["error"]["code"] == "not_found"
    return sent["headers"]["id"]


def flower(site, path):
    assert site.flower_url.startswith("http://127.0.0.1:")
    with requests.Session() as session:
        session.trust_env = False
        return session.get(site.flower_url + path, timeout=60)


def flower_task(site, task_id, patient=True):
    def finished():
        reply = flower(site, f"/api/task/info/{task_id}")
        return reply.ok and reply.json()["state"] == "SUCCESS" and reply.json()

    with suppress(AssertionError):
        return eventually(finished, 60 if patient else 1)


def bare_celery(site, script, *arguments):
    """Run a program that has an `app` and does not import pcm. Returns its `answer`."""
    program = f"""
import json, sys
from celery import Celery
app = Celery(broker=sys.argv[1], backend=sys.argv[1])
given = json.loads(sys.argv[2])
{script}
assert "pcm" not in sys.modules
print(json.dumps(answer))"""
    command = [sys.executable, "-c", program, site.broker.url, json.dumps(arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def assert_nothing_leaked(site, *more):
    """Looks at the events since the last look, and at all of Flower's tasks and the logs."""
    last = ask_for_nothing(site)
    assert flower_task(site, last)
    events = ""
    while last not in events:
        heard = site.tap.get_message(timeout=60)
        if heard["type"] == "pmessage":
            events += base64.b64decode(json.loads(heard["data"])["body"]).decode()
    for text in (events, flower(site, "/api/tasks").text, site.cluster.output(), *more):
        assert not re.findall(f".{{0,200}}(?:{SECRET}|{re.escape(site.east.secret)})", text)


def test_a_job_from_the_client_succeeds(site):
    job = site.client.submit(document(env={"TOKEN": SECRET}, params={"lr": "1e-4"}))
    site.assert_ran_once(job.id)
    (remote,) = site.remote_jobs(job.id)
    assert remote.env["TOKEN"] == SECRET
    assert "--lr=1e-4" in remote.command
    assert_nothing_leaked(site)


def test_jobs_from_bare_celery_succeed_with_arguments_by_position_or_name(site):
    script = """
ways = [
    dict(args=[given[0]]),
    dict(kwargs={"document": given[1]}, exchange="pcm.control", routing_key="pcm.control"),
    dict(args=[given[2]], shadow="order", countdown=0.1, expires=600),
]
sent = [app.send_task("pcm.schedule", queue="pcm.control", **way) for way in ways]
app = Celery(broker=sys.argv[1], backend=sys.argv[1])
app.conf.task_protocol = 1
sent.append(app.send_task("pcm.schedule", [given[3]], queue="pcm.control"))
answer = [each.get(timeout=60) for each in sent]
del sent"""
    documents = [document(env={"TOKEN": SECRET}) for _ in range(4)]
    jobs = bare_celery(site, script, *documents)
    assert [job["key"] for job in jobs] == [each["key"] for each in documents]
    site.assert_ran_once(*(job["id"] for job in jobs))
    assert "pcm.schedule[" not in site.cluster.log(site.platforms)
    assert_nothing_leaked(site)


def test_the_documented_raw_message_succeeds_and_is_answered_as_documented(site):
    sent = manual.message(manual.BODY.encode())
    site.raw.push(sent)
    task_id = sent["headers"]["id"]
    result, shown = site.raw.result(task_id), json.loads(manual.RESULT.replace("ID", task_id))
    job_id = shown["result"]["id"] = result["result"]["id"]
    result["result"] = {name: result["result"][name] for name in shown["result"]}
    assert {name: result[name] for name in shown} == shown
    assert 0 < site.redis.ttl(f"celery-task-meta-{task_id}") <= 3600
    site.assert_ran_once(job_id)

    job, example = site.raw.ask("pcm.status", job_id), manual.examples("A job as JSON")[0]
    assert job["state"] == "succeeded"
    assert fields(job) == fields(json.loads(example))


def test_the_answers_of_tasks_have_the_warnings_and_the_objections(site):
    unexpanded = {"env": {"KEY": "${KEY}"}}
    documents = {
        "pcm.schedule": document(**unexpanded),
        "pcm.schedule_sweep": document(**unexpanded, sweep={"grid": {"lr": [1]}}),
        "pcm.schedule_pipeline": document(**unexpanded, steps={"a": {}, "b": {"after": "a"}}),
    }
    for task, sent in documents.items():
        first, again = (site.raw.ask(task, sent) for _ in range(2))
        assert [each["code"] for each in first["warnings"]] == ["not_expanded"]
        assert again["warnings"] == first["warnings"]
        assert site.raw.ask("pcm.stop", first["id"])["id"] == first["id"]

    error = site.raw.ask("pcm.schedule", document(resources={"card": "Z9"}))["error"]
    assert [(x["platform"], x["code"]) for x in error["objections"]] == [
        ("east", "no_matching_spec")
    ]


def fields(job):
    attempt = job["attempts"][0]
    return [set(each) for each in (job, job["candidates"][0], attempt, attempt["spec"])]


def test_flower_listens_on_loopback_and_lists_the_tasks(site):
    job = site.raw.ask("pcm.schedule", document(name="seen-in-flower"))
    site.assert_ran_once(job["id"])
    wanted = {"pcm.schedule", "pcm.submit", "pcm.poll"}
    eventually(lambda: wanted <= {t["name"] for t in flower(site, "/api/tasks").json().values()})
    assert "seen-in-flower" in flower(site, "/api/tasks").text
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+", site.flower_url)


def test_a_service_reads_a_log_in_pieces_and_stops_its_job(site):
    site.east.run_for = None
    job_id = site.raw.ask("pcm.schedule", document())["id"]
    site.reaches(job_id, "running")
    (remote,) = site.remote_jobs(job_id)
    site.east.write_log(remote.id, "训练\n".encode())
    eventually(lambda: site.raw.ask("pcm.logs", job_id)["text"])
    assert site.raw.ask("pcm.logs", job_id) == {"text": "训练\n", "offset": 7, "complete": False}

    site.east.write_log(remote.id, SECRET.encode())
    assert site.raw.ask("pcm.stop", job_id=job_id, by="shop")["state"] in ("stopping", "stopped")
    site.reaches(job_id, "stopped")
    assert remote.phase == "stopped"
    again = site.raw.ask("pcm.stop", job_id)
    assert again["reason"] == {"code": "stopped_by_user", "message": "stopped by shop"}
    eventually(lambda: site.raw.ask("pcm.logs", job_id)["complete"])
    rest = site.raw.ask("pcm.logs", job_id=job_id, offset=7)
    assert rest == {"text": SECRET, "offset": 7 + len(SECRET), "complete": True}
    assert_nothing_leaked(site)


def test_a_key_returns_its_first_job_and_refuses_another(site):
    first = document()
    job_id = site.raw.ask("pcm.schedule", first)["id"]
    assert site.raw.ask("pcm.schedule", first)["id"] == job_id
    other = site.raw.ask("pcm.schedule", first | {"env": {"TOKEN": SECRET}})
    assert other["error"]["code"] == "key_conflict"
    site.assert_ran_once(job_id)
    assert_nothing_leaked(site)


BAD_REQUESTS = [
    ("pcm.schedule", [PRIVATE | {"key": None}], "invalid_input", "key"),
    ("pcm.schedule", [PRIVATE | {"user": None}], "invalid_input", "user"),
    ("pcm.schedule", [document(evn={"TOKEN": SECRET})], "invalid_input", "did you mean env"),
    ("pcm.schedule", [document(env=f"TOKEN={SECRET}")], "invalid_input", "env"),
    ("pcm.schedule", [document(env=[f"TOKEN={SECRET}"])], "invalid_input", "env"),
    ("pcm.schedule", [document(env={"TOKEN": [SECRET]})], "invalid_input", "env"),
    ("pcm.schedule", [document(env={"TOKEN": SECRET + "\0"})], "invalid_input", "env"),
    ("pcm.schedule", [document(name={"env": {"TOKEN": SECRET}})], "invalid_input", "name"),
    ("pcm.schedule", [document(name="\ud800")], "invalid_input", "name"),
    ("pcm.schedule", [json.dumps({"env": {"TOKEN": SECRET}})], "invalid_input", ""),
    ("pcm.schedule", [[PRIVATE]], "invalid_input", ""),
    ("pcm.schedule", [PRIVATE, PRIVATE], "invalid_input", "too many"),
    ("pcm.schedule", [], "invalid_input", "document"),
    ("pcm.schedule", [PRIVATE | {"resources": {"cards": 999}}], "unplaceable", "east"),
    ("pcm.status", [PRIVATE], "invalid_input", "job_id"),
    ("pcm.status", ["a\0b"], "invalid_input", "job_id"),
    ("pcm.status", ["nosuchjob"], "not_found", "nosuchjob"),
    ("pcm.stop", ["nosuchjob"], "not_found", "nosuchjob"),
    ("pcm.stop", [7], "invalid_input", "job_id"),
    ("pcm.logs", ["nosuchjob"], "not_found", "nosuchjob"),
    ("pcm.logs", ["nosuchjob", -1], "invalid_input", "offset"),
]


def test_bad_requests_are_answered_with_errors_and_store_nothing(site):
    before = len(site.client.list(limit=None))
    for task, args, code, words in BAD_REQUESTS:
        error = site.raw.ask(task, *args)["error"]
        assert (error["code"], words in error["message"]) == (code, True), (args, error)
    assert site.raw.ask("pcm.schedule", **PRIVATE)["error"]["code"] == "invalid_input"
    assert len(site.client.list(limit=None)) == before
    assert_nothing_leaked(site)


def malformed_messages():
    """Each with a word from its answer."""
    good = [[PRIVATE], {}, {}]
    pickled = manual.message(pickle.dumps(good))
    yield pickled | {"content-type": "application/x-python-serialize"}, "content-type"
    yield manual.message(good, "pcm.shedule"), "task"
    yield manual.message(good, "celery.accumulate"), "task"
    yield manual.message(good) | {"body": json.dumps(good)}, "base64"
    yield manual.message(good) | {"body": good}, "body"
    yield manual.message(good) | {"properties": None}, "base64"
    yield manual.message(json.dumps(good).encode()[:-1]), "JSON"
    yield manual.message(b"[" * 200 + b"]" * 200), "deep"
    yield manual.message(b"[" * 100_000), "body"
    yield manual.message([[PRIVATE], {}, {"callbacks": [PRIVATE]}]), "callbacks"
    for body in (PRIVATE, [PRIVATE], [PRIVATE, {}, {}], [[], [PRIVATE], {}], [[], {}, 1], None):
        yield manual.message(body), "body"
    for name, value in [("task", [PRIVATE]), ("eta", "soon"), ("expires", PRIVATE)]:
        sent = manual.message(good)
        sent["headers"][name] = value
        yield sent, name


def unanswerable_messages():
    good = manual.message([[PRIVATE], {}, {}])
    yield from (SECRET.encode(), b"", b"\xff\xfe", b"[" * 100_000, pickle.dumps(good))
    yield from (None, 7, [good], {}, PRIVATE, {"__type__": "decimal", "__value__": SECRET})
    yield {name: value for name, value in good.items() if name != "headers"}
    for headers in ([], "text", {"task": "pcm.schedule"}, {"task": "pcm.schedule", "id": PRIVATE}):
        yield good | {"headers": headers}
    for task in ("pcm.submit", "pcm.tick"):
        yield manual.message([[PRIVATE], {}, {}], task)


def test_malformed_messages_neither_end_nor_clog_the_worker(site):
    before = len(site.client.list(limit=None))
    for sent in unanswerable_messages():
        site.raw.push(sent)
    for sent, word in malformed_messages():
        site.raw.push(sent)
        error = site.raw.answer(sent)["error"]
        assert (error["code"], word in error["message"]) == ("invalid_input", True), error
    eventually(lambda: not site.redis.hlen("unacked"))
    assert len(site.client.list(limit=None)) == before
    site.assert_ran_once(site.raw.ask("pcm.schedule", document())["id"])
    assert site.control.poll() is None
    assert "dropped a message that is not JSON" in site.cluster.log(site.control)
    assert_nothing_leaked(site)


def test_inspecting_a_worker_shows_no_secret(site):
    script = """
inspect = app.control.inspect(timeout=60, limit=2)
asks = [inspect.active, inspect.reserved, inspect.scheduled, inspect.conf, inspect.report]
answer = [ask() for ask in asks] + [inspect.query_task(given[0])]"""
    sent = manual.message([[document(name="held-up", env={"TOKEN": SECRET})], {}, {}])
    task_id = sent["headers"]["id"]
    with psycopg.connect(site.database_url) as blocker:
        blocker.execute("LOCK jobs IN SHARE MODE")
        site.raw.push(sent)
        eventually(lambda: task_id in site.cluster.log(site.control))
        replies = bare_celery(site, script, task_id)
        assert "held-up" in json.dumps(replies[0])
        paths = [f"/worker/{quote(name)}" for name in replies[0]]
        pages = [flower(site, path) for path in (*paths, "/api/workers", f"/task/{task_id}")]
    assert all(page.ok for page in pages)
    site.assert_ran_once(site.raw.answer(sent)["id"])
    assert_nothing_leaked(site, json.dumps(replies), *(page.text for page in pages))
