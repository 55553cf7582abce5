import getpass
import json

import pytest


def test_a_submitted_job_belongs_to_the_login_name_and_waits_for_a_worker(pcm):
    pcm.configure()
    done = pcm("submit", pcm.job(command="true", params={"lr": "1e-4"}))

    job = pcm.json("status", done.stdout.strip())
    assert (job["user"], job["state"]) == (getpass.getuser(), "queued")
    assert done.stderr == "pcm: no worker is running; start one with `pcm up`\n"
    assert "param\tlr=1e-4" in pcm("status", job["id"]).stdout.splitlines()


@pytest.mark.parametrize(
    ("command", "status"),
    [("wait ID --timeout 1ms", 3), ("logs ID", 0), ("specs sync --timeout 1ms", 3)],
)
def test_a_command_that_needs_a_worker_says_that_none_runs(pcm, client, command, status):
    job = client.submit({"command": "true", "user": "alice"})
    done = pcm(*command.replace("ID", job.id).split())
    assert (done.returncode, "`pcm up`" in done.stderr) == (status, True)


def test_one_id_gives_a_job_and_several_give_a_list(pcm, client):
    a, b = (job.id for job in client.submit_many([{"command": "true", "user": "alice"}] * 2))

    assert pcm.json("stop", a)["state"] == "stopped"
    assert [job["id"] for job in pcm.json("stop", b, a)] == [b, a]
    assert pcm.json("wait", a, status=1)["id"] == a
    assert [job["id"] for job in pcm.json("wait", a, b, status=1)] == [a, b]
    assert pcm.json("events", a)[0]["type"] == "accepted"


def test_list_filters_and_says_when_it_is_cut_short(pcm, client):
    jobs = client.submit_many({"command": "true", "user": user} for user in ("al", "bo", "bo"))
    client.stop(jobs[1].id)

    found = pcm.json("list", "--user", "bo", "--state", "queued", "--state", "running")

    assert [job["id"] for job in found] == [jobs[2].id]
    cut = pcm("list", "--limit", "2")
    assert (len(cut.stdout.splitlines()), "--limit 0" in cut.stderr) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "--config other.yaml --json platforms",
        "platforms --json --config other.yaml",
        "--json specs --config=other.yaml list --platform other",
    ],
)
def test_shared_options_go_before_or_after_the_command(pcm, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.yaml").write_text("platforms: {other: {type: local}}")

    done = pcm(*command.split())

    names = [each["name"] for each in json.loads(done.stdout)]
    assert (done.returncode, names) == (0, [] if "specs" in command else ["other"])


def test_status_in_a_pipe_imports_nothing_heavy(pcm, client):
    job = client.submit({"command": "true", "user": "alice"})

    done = pcm("status", job.id, env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert (done.returncode, "sqlalchemy" in imported) == (0, True)
    assert not imported & {"celery", "kombu", "requests", "alembic", "rich"}


def test_prioritize_needs_a_reason_and_can_be_undone(pcm, client):
    a, b = (job.id for job in client.submit_many([{"command": "true", "user": "alice"}] * 2))

    refused = pcm("prioritize", b)
    assert (refused.returncode, "reason: is required" in refused.stderr) == (2, True)
    assert pcm.json("prioritize", b, "--reason", "a deadline")["prioritized"] is True
    assert [job["prioritized"] for job in pcm.json("prioritize", "--undo", a, b)] == [False, False]

    assert [each.action for each in client.audit("job")] == ["prioritize", "unprioritize"]
    assert "queue position\t2" in pcm("why", b).stdout.splitlines()
