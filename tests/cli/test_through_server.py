"""What is particular to a command that uses a server."""

import json
import os
import socket
from pathlib import Path

import pytest

from pcm.client import logins
from tests.support import captured
from tests.support.api import api, serve  # noqa: F401
from tests.support.rig import JOB


@pytest.fixture
def become(isolated, api, monkeypatch):  # noqa: F811
    def become(name, role="user"):
        monkeypatch.setenv("PCM_URL", api.url)
        monkeypatch.setenv("PCM_TOKEN", api.token(name, role))

    return become


@pytest.fixture
def closed_url():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{not_listening.getsockname()[1]}"


def run_json(*words, status=0):
    found, out, err = captured.run([*words, "--json"])
    assert found == status, err
    return json.loads(out)


def checks(status):
    return {each["check"]: each["result"] for each in run_json("doctor", status=status)}


def test_the_order_in_which_a_server_or_a_database_is_chosen(pcm, rig, become, monkeypatch):
    def uses_server():
        return bool(run_json("list"))

    rig.submit()
    assert not uses_server()
    pcm.configure()
    become("alice")
    url = os.environ["PCM_URL"]
    logins.save_login(logins.Server(url, os.environ["PCM_TOKEN"]))
    monkeypatch.delenv("PCM_URL")
    monkeypatch.delenv("PCM_TOKEN")
    assert uses_server()
    monkeypatch.setenv("PCM_CONFIG", "pcm.yaml")
    assert not uses_server()
    monkeypatch.setenv("PCM_URL", url)
    assert uses_server()
    assert run_json("list", "--config=pcm.yaml") == []


def test_a_plain_users_jobs_are_theirs_and_no_secondary_call_fails(pcm, rig, become):
    become("carol")
    fields = {"image": "img1", "command": "python train.py"}
    file = pcm.job(**fields)
    assert run_json("plan", file)["platform"] == "east"
    job = run_json("submit", file)
    sweep = run_json("sweep", "submit", pcm.job(**fields, sweep={"grid": {"seed": [1]}}))
    rig.reach(job["id"], "running")

    assert (job["user"], sweep["user"]) == ("carol", "carol")
    for words in (["status", job["id"]], ["why", job["id"]], ["stop", job["id"]], ["health"]):
        assert captured.run(words)[::2] == [0, ""], words
    assert run_json("top", status=1)["error"]["code"] == "forbidden"
    become("vera", "viewer")
    assert captured.run(["status", job["id"]])[::2] == [0, ""]


def test_a_remote_user_is_not_told_to_start_workers(pcm, rig, become):
    become("alice")
    rig.kill(rig.workers[0])
    rig.advance(60)

    status, _, err = captured.run(["submit", pcm.job(**JOB)])

    assert status == 0
    assert err == "pcm: no worker is running; an operator of the server must start one\n"


def test_doctor_checks_what_a_caller_can(rig, become, closed_url, monkeypatch):
    become("alice")
    names = ["server", "token", "role", "beat", "pcm.control", "pcm.platform.east"]
    assert checks(0) == dict.fromkeys(names, "ok")
    rig.kill(rig.workers[0])
    rig.advance(60)
    assert checks(1)["pcm.control"] == "failed"
    monkeypatch.setenv("PCM_TOKEN", "pcm_wrong")
    assert list(checks(1).values()) == ["ok", "failed", "skipped", "skipped"]
    monkeypatch.setenv("PCM_URL", closed_url)
    assert list(checks(1).values()) == ["failed", "skipped", "skipped", "skipped"]


@pytest.mark.parametrize("words", [("db", "upgrade"), ("metrics", "--serve=127.0.0.1:0")])
def test_the_private_database_does_not_stand_in_for_a_server(pcm, closed_url, monkeypatch, words):
    monkeypatch.setenv("PCM_URL", closed_url)

    error = pcm.json(*words, status=2)["error"]

    assert f"cannot work through {closed_url}" in error["message"]
    assert not list(Path(os.environ["PCM_HOME"]).glob("*.db"))


def test_commands_for_this_host_ignore_the_server_and_say_so(pcm, closed_url, monkeypatch):
    monkeypatch.setenv("PCM_URL", closed_url)
    assert "uses the private database" in pcm.up().stderr
    assert f"go on using {closed_url}" in pcm("init").stderr
    assert pcm.json("db", "upgrade")["after"]
    assert pcm("completion", "bash", "--", "pcm", "ser").stdout == "serve\n"


def test_run_outlasts_a_restart_of_the_server_and_stops_at_ctrl_c(pcm, client, monkeypatch):
    client.add_user("ann", role="operator")
    pcm.configure()
    config = f"--config={Path('pcm.yaml').absolute()}"
    server = pcm.start("serve", "--json", "--port=0")
    server.expect('"url"')
    url = json.loads(server.stdout)["url"]
    pcm.up()
    monkeypatch.setenv("PCM_URL", url)
    monkeypatch.setenv("PCM_TOKEN", client.create_token("ann").token)
    (first, gate), (second, _) = pcm.gated_job(), pcm.gated_job()
    finishing, interrupted = pcm.start("run", first), pcm.start("run", second)
    finishing.expect("begun")
    interrupted.expect("begun")

    server.process.kill()
    finishing.expect("cannot reach the server")
    interrupted.ctrl_c()
    gate.touch()
    pcm.start("serve", config, f"--port={url.rpartition(':')[2]}")

    assert (finishing.finish(), finishing.stdout) == (0, "begun\ndone\n")
    assert "the server is back" in finishing.stderr
    assert "database" not in finishing.stderr
    assert interrupted.finish() == 1
    assert sorted((x.user, x.state) for x in client.list()) == [
        ("ann", "stopped"),
        ("ann", "succeeded"),
    ]
