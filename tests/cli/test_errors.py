import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.servers import Postgres


@pytest.mark.parametrize(
    ("command", "status", "code", "words"),
    [
        ("submit -", 2, "invalid_input", "comand"),
        ("run -", 2, "invalid_input", "comand"),
        ("submit missing.yaml", 2, "invalid_input", "cannot read missing.yaml"),
        ("list --nonsense", 2, "invalid_input", "pcm list --help"),
        ("sweep", 2, "invalid_input", "Missing command"),
        ("wait abc --timeout 5", 2, "invalid_input", "needs a unit"),
        ("status abc", 1, "not_found", "there is no job"),
    ],
)
def test_a_bad_request_gets_one_message_and_stores_nothing(
    pcm, client, command, status, code, words
):
    client.list()

    done = pcm(*command.split(), "--json", input="comand: true")

    error = json.loads(done.stdout)["error"]
    assert (done.returncode, error["code"], words in error["message"]) == (status, code, True)
    assert done.stderr == f"pcm: {error['message']}\n"
    assert client.list() == []


def test_a_database_that_is_down_exits_3_without_showing_its_password(pcm):
    with closing(Postgres()) as never_started:
        pcm.configure(database_url=never_started.url.replace("pcm@", "pcm:hunter2@"))
        for command in ("submit -", "run -", "up", "db upgrade"):
            done = pcm(*command.split(), input="command: echo")
            assert (done.returncode, done.stdout) == (3, "")
            assert done.stderr.startswith("pcm: cannot reach the database")
            assert "hunter2" not in done.stderr


def test_a_newer_schema_is_refused(pcm):
    assert pcm.json("db", "upgrade")["before"] is None
    with closing(sqlite3.connect(Path(os.environ["PCM_HOME"], "pcm.db"))) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")

    for command in ("list", "up", "db upgrade"):
        error = pcm.json(*command.split(), status=1)["error"]
        assert (error["code"], "newer" in error["message"]) == ("schema_mismatch", True)


@pytest.mark.parametrize("command", ["platforms", "--help"])
def test_a_closed_pipe_ends_a_command_quietly(pcm, command):
    pcm.configure()
    reading, writing = os.pipe()
    os.close(reading)
    done = pcm(command, stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


def test_ctrl_c_ends_a_wait_and_leaves_the_job_alone(pcm, client):
    job = client.submit({"command": "true", "user": "alice"})
    wait = pcm.start("wait", job.id, "--json")
    wait.expect("no worker")

    wait.ctrl_c()

    assert (wait.finish(), json.loads(wait.stdout)["error"]["code"]) == (130, "interrupted")
    assert client.get(job.id).state == "queued"
