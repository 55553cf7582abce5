"""Real workers, on Redis and PostgreSQL, with a queue for each of the five emulated platforms."""

import json
import re
import secrets
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from celery import Celery

from pcm import Refused, read_job
from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.emulators.octopus import OctopusEmulator
from pcm.emulators.openi import OpenIEmulator
from pcm.store import tables
from tests.support.cluster import Cluster
from tests.support.servers import Redis
from tests.support.shell import Shell
from tests.support.waiting import eventually

EMULATORS = {
    "openi": lambda: OpenIEmulator(limit=10),
    "octopus": OctopusEmulator,
    "c2net": C2NetEmulator,
    "cloudbrain": CloudBrainEmulator,
    "modelarts": ModelArtsEmulator,
}
EXAMPLE = read_job(Path(__file__).parents[2] / "examples/anywhere/job.yaml").to_json()
JOB = EXAMPLE | {"user": "alice"}
NOTEBOOK = {"user": "alice", "kind": "notebook", "image": "img1", "resources": {"card": "A100"}}
SESSIONS = {
    "openi-notebook": NOTEBOOK | {"code": "demo/master"},
    "octopus-notebook": NOTEBOOK,
    "c2net-notebook": NOTEBOOK,
    "cloudbrain-notebook": NOTEBOOK | {"image": EXAMPLE["image"]},
    "modelarts-notebook": NOTEBOOK | {"resources": {}},
    "openi-service": JOB | {"kind": "service", "params": {}},
    "c2net-service": JOB | {"kind": "service", "service": {"port": 8000}},
    "octopus-service": {
        "user": "alice",
        "kind": "service",
        "model": "m1:V1",
        "service": {"framework": "pytorch"},
    },
}


@pytest.fixture(scope="module")
def installation(postgres, tmp_path_factory):
    with ExitStack() as stack:
        emulators = {name: stack.enter_context(make()) for name, make in EMULATORS.items()}
        entries, env = {}, {}
        for name, emulator in emulators.items():
            emulator.change_secret(env.setdefault(f"SECRET_{name}", secrets.token_hex(12)))
            hidden = json.dumps(emulator.settings()).replace(emulator.secret, f"${{SECRET_{name}}}")
            # No call times out during a test, so a hang lasts until the test ends it.
            entries[name] = json.loads(hidden) | {"request_timeout": "150s"}
        entries["modelarts"]["notebook_flavors"] = [
            {"flavor": "modelarts.vm.cpu.2u", "cpu": 2, "memory": "8Gi"}
        ]
        url, redis = stack.enter_context(postgres.database()), stack.enter_context(Redis())
        folder = tmp_path_factory.mktemp("five")
        cluster = stack.enter_context(Cluster(folder, url, redis.url, entries, env=env))
        heard = stack.enter_context(closing(TaskEvents(redis.url)))
        cluster.start("workers", "--log-level", "debug")
        cluster.wait_until_synced()
        yield SimpleNamespace(
            cluster=cluster, emulators=emulators, heard=heard, secrets=list(env.values())
        )


class TaskEvents:
    """All that Flower is told."""

    def __init__(self, url):
        self.events = []
        self._app = Celery(broker=url, set_as_current=False)
        self._connection = self._app.connection_for_read()
        self._receiver = self._app.events.Receiver(self._connection, {"*": self.events.append})
        self._thread = threading.Thread(target=self._receiver.capture, kwargs={"wakeup": False})
        self._thread.start()

    def close(self):
        self._receiver.should_stop = True
        self._thread.join()
        self._connection.release()
        self._app.close()


@pytest.fixture
def five(installation):
    """Afterwards, no secret may be in a log, row, event or view. Tests add those they meet."""
    yield installation
    cluster = installation.cluster
    for emulator in installation.emulators.values():
        emulator.faults.clear()
        emulator.run_for = 0.2
    with cluster.database.read() as tx:
        selects = (sa.text(f'SELECT * FROM "{name}"') for name in tables.metadata.tables)
        rows = [
            [bytes(x) if isinstance(x, memoryview) else x for x in row]
            for select in selects
            for row in tx.run(select)
        ]
    views = [each.to_json() for each in (*cluster.client.list(), *cluster.client.platforms())]
    assert any(event["type"] == "task-succeeded" for event in installation.heard.events)
    places = {
        "rows": rows,
        "views": views,
        "log": cluster.output(),
        "tasks": installation.heard.events,
    }
    texts = {place: repr(content) for place, content in places.items()}
    assert [(k, x) for k, text in texts.items() for x in installation.secrets if x in text] == []


def test_one_job_file_runs_on_each_of_the_five(five):
    client = five.cluster.client
    jobs = {name: client.submit(JOB | {"platforms": name}).id for name in EMULATORS}

    for name, job_id in jobs.items():
        job = client.wait(job_id, timeout=60)
        (attempt,) = job.attempts
        assert (job.state, attempt.platform, attempt.spec.card) == ("succeeded", name, "A100")
        request = json.dumps(five.emulators[name].job(attempt.remote_id).request)
        dataset = EXAMPLE["dataset"][name].removesuffix(":V3").rpartition("/")[2]
        assert [x for x in ("train.py", "1e-4", "a,b", dataset) if x not in request] == []
    for job_id in jobs.values():
        eventually(lambda job_id=job_id: "working" in client.logs(job_id, timeout=1).text)


@pytest.mark.parametrize("hanging", ["octopus", "openi"])
def test_a_platform_that_hangs_holds_up_no_other(five, hanging):
    client, emulator = five.cluster.client, five.emulators[hanging]
    before, creates = len(emulator.jobs()), emulator.calls["create"]
    emulator.faults.hang, calls = True, emulator.calls.total()
    stuck = [job.id for job in client.submit_many([JOB | {"platforms": hanging}] * 5)]
    eventually(lambda: client.get(stuck[0]).attempts and emulator.calls.total() > calls)
    others = [JOB | {"platforms": name} for name in EMULATORS if name != hanging] * 3

    free = client.wait_many([job.id for job in client.submit_many(others)], timeout=60)

    assert {job.state for job in free} == {"succeeded"}
    assert len(emulator.jobs()) == before
    assert {job.state for job in client.get_many(stuck)} <= {"queued", "submitting"}
    emulator.faults.hang = False
    assert {job.state for job in client.wait_many(stuck, timeout=60)} == {"succeeded"}
    assert len(emulator.jobs()) - before == emulator.calls["create"] - creates == 5


def test_services_and_notebooks_open_stop_and_restart(five):
    client = five.cluster.client
    for emulator in five.emulators.values():
        emulator.run_for = None
    ids = [
        client.submit(each | {"name": name, "platforms": name.partition("-")[0]}).id
        for name, each in SESSIONS.items()
    ]

    for job in client.wait_many(ids, timeout=60, until="ready"):
        assert job.ready, (job.name, job.reason)
        endpoint, _, query = client.address(job.id).partition("?")
        assert endpoint == job.endpoint
        assert bool(query) == (job.kind == "notebook" and job.name != "octopus-notebook")
        five.secrets += [pair.partition("=")[2] for pair in query.split("&") if pair]
        emulator, remote_id = five.emulators[job.attempts[0].platform], job.attempts[0].remote_id
        if query and hasattr(emulator, "access_token"):
            assert f"token={emulator.access_token(remote_id)}" in query
        client.logs(job.id, timeout=1)

    client.stop_many(ids)
    ended = client.wait_many(ids, timeout=60)
    assert {(job.state, job.endpoint) for job in ended} == {("stopped", None)}
    copies = [client.restart(job_id).id for job_id in ids]
    assert all(job.ready for job in client.wait_many(copies, timeout=60, until="ready"))
    client.stop_many(copies)
    client.wait_many(copies, timeout=60)
    assert not any(job.active for each in five.emulators.values() for job in each.jobs())


def test_a_user_opens_a_notebook_from_the_command_line(five, monkeypatch):
    monkeypatch.setenv("PCM_CONFIG", str(five.cluster.config_file))
    five.emulators["c2net"].run_for = None
    with closing(Shell()) as pcm:
        run = pcm.start("run", pcm.job(**NOTEBOOK, platforms="c2net"))
        run.expect("running on c2net at https://")
        first = re.search(r"`pcm open (\w+)`", run.stderr)[1]
        run.ctrl_c()
        assert run.finish() == 1

        job_id = pcm("restart", first).stdout.strip()
        job = pcm.json("wait", job_id, "--until", "ready", "--timeout", "60s")
        opened = pcm.json("open", job_id)
        images = pcm("platforms", "images", "c2net").stdout

    token = five.emulators["c2net"].access_token(job["attempts"][0]["remote_id"])
    five.secrets.append(token)
    assert "token=" not in run.stderr
    assert opened["url"].startswith(f"{job['endpoint']}?token={token}")
    assert "img1" in [line.split("\t")[0] for line in images.splitlines()]


def test_rejected_secrets_are_in_no_error(five):
    """This comes last, since a rejected password is not tried again for ten minutes."""
    client = five.cluster.client
    for emulator in five.emulators.values():
        emulator.change_secret("another")
        emulator.expire_tokens()

    errors = [report.error for report in client.sync_specs()]
    with pytest.raises(Refused, match="cannot be logged in to") as refusal:
        client.images("octopus")

    assert all(errors)
    assert [x for x in five.secrets if x in repr([errors, refusal.value])] == []
