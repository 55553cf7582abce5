"""`pcm list` and `pcm stop` with filters, and names in place of ids."""

import json

import pytest

from pcm.cli.main import main
from tests.support.api import api, serve  # noqa: F401
from tests.support.rig import JOB


@pytest.fixture(params=["direct", "http"])
def run(request, rig, monkeypatch, capfd):
    """Run a command with --json as alice, an operator. Return its JSON and its standard error."""
    if request.param == "http":
        server = request.getfixturevalue("api")
        monkeypatch.setenv("PCM_URL", server.url)
        monkeypatch.setenv("PCM_TOKEN", server.token("alice", "operator"))
    else:
        monkeypatch.setenv("PCM_CONFIG", str(rig.config_file))
        monkeypatch.setenv("LOGNAME", "alice")

    def run(*words, status=0):
        result, printed = main([*words, "--json"]), capfd.readouterr()
        assert result == status, printed.err
        return json.loads(printed.out), printed.err

    return run


def ids(result):
    return [job["id"] for job in result[0]]


def stopped(rig):
    return {job.id for job in rig.client.list(state="stopped")}


def test_the_note_of_a_list_says_how_to_go_on(run, rig):
    labelled = [rig.submit(labels={"a": "b"}) for _ in range(4)][::-1]
    rig.submit(labels={"a": "c"})

    first = run("list", "--label", "a=b", "--limit", "2")
    second = run("list", "--label", "a=b", "--limit", "2", "--cursor", labelled[1])

    assert ids(first) + ids(second) == labelled
    assert f"--cursor {labelled[1]}" in first[1]
    assert not second[1]


def test_list_and_stop_pass_on_each_filter(run, rig):
    rig.client.add_org("vision", ["bob"])
    fields = {"user": "bob", "kind": "benchmark", "name": "n", "key": "k", "labels": {"a": "b"}}
    old, _ = rig.running(**fields)
    rig.advance(7200)
    (new,) = rig.client.submit_sweep(JOB | {"name": "grid", "sweep": {"grid": {"a": [1]}}}).jobs
    for_old = "state=running user=bob org=vision platform=east kind=benchmark name=n key=k label=a"

    for command in (["list"], ["stop", "--dry-run"]):
        for option in (*for_old.split(), "created-before=1h"):
            assert ids(run(*command, f"--{option}")) == [old], option
        for option in ("sweep=grid", "created-after=1h"):
            assert ids(run(*command, f"--{option}")) == [new], option
    assert rig.state(old) == "running"
    assert not stopped(rig)


def test_a_filter_stops_every_active_match_in_parts(run, rig, monkeypatch):
    monkeypatch.setattr("pcm.cli.commands.stop._JOBS_IN_A_REQUEST", 2)
    monkeypatch.setattr("pcm.client.connection.MAX_PAGE_SIZE", 3)
    ended, *active = (rig.submit(user=f"u{n % 2}", labels={"a": "b"}) for n in range(6))
    rig.client.stop(ended)
    rig.submit(labels={"a": "c"})

    jobs, note = run("stop", "--label", "a=b")

    assert [(x["id"], x["state"]) for x in jobs] == [(x, "stopped") for x in active[::-1]]
    assert stopped(rig) == {ended, *active}
    assert "5 jobs of 2 users" in note
    assert run("stop", "--label", "a=b") == ([], "pcm: no active job matches\n")


def test_a_broad_filter_stops_other_users_jobs_only_when_told_to(run, rig):
    own, other = rig.submit(), rig.submit(user="bob")

    assert "--all-users" in run("stop", "--state", "queued", status=1)[1]
    assert "--all-users" in run("stop", "--state", "queued", "--dry-run")[1]
    assert not stopped(rig)
    assert ids(run("stop", "--state", "queued", "--all-users")) == [other, own]
    later = rig.submit()
    assert ids(run("stop", "--state", "queued")) == [later]


def test_stop_refuses_what_could_be_a_slip(run, rig):
    job_id = rig.submit()

    for words in ([], ["--all-users"], ["--state=failed"], [job_id, "--user=alice"], [""]):
        run("stop", *words, status=2)
    for option in ("user", "org", "name", "key", "label", "sweep", "kind", "created-before"):
        run("stop", f"--{option}=", status=2)
    assert run("stop", job_id, "--dry-run")[0]["id"] == job_id
    assert not stopped(rig)


@pytest.mark.parametrize("name", ["Train 1", "resnet50test"])
def test_commands_take_a_name_even_one_that_looks_like_an_id(run, rig, name):
    job_id = rig.submit(name=name, hold=True)
    rig.submit(name=name, user="bob")

    for command in (["status"], ["release"], ["prioritize", "--reason=x"], ["stop"]):
        assert run(*command, name)[0]["id"] == job_id
    assert run("wait", name, job_id[:5], status=1)[0]["id"] == job_id
    for command in (["why"], ["events"], ["logs"], ["ledger", "list"]):
        assert run(*command, name) == run(*command, job_id)
    assert run("webhooks", "deliveries", "--job", name)[0] == []
    for command in ("abandon", "open"):
        assert job_id in run(command, name, status=1)[1]
    copy = run("restart", name)[0]["id"]
    assert copy in run("stop", name, status=2)[1]
    assert rig.state(copy) == "queued"


def test_commands_take_a_sweeps_name(run, rig):
    sweep = rig.client.submit_sweep(JOB | {"name": "grid", "sweep": {"grid": {"a": [1, 2]}}})

    for command in (["status"], ["sweep", "status"], ["sweep", "resume"], ["sweep", "retry"]):
        assert run(*command, "grid")[0]["id"] == sweep.id
    assert ids(run("sweep", "export", sweep.id[:9])) == ids(run("stop", "grid")) == [*sweep.jobs]


def test_a_full_id_needs_no_look_up(run, rig, monkeypatch):
    monkeypatch.delattr("pcm.services.jobs.resolving.resolve")
    job_id = rig.submit()

    assert run("status", job_id)[0]["id"] == job_id


def test_status_shows_labels_last(rig, capfd):
    job_id = rig.submit(labels={"team": "vision"})

    assert main(["status", job_id, "--config", str(rig.config_file)]) == 0
    assert capfd.readouterr().out.endswith("label\tteam=vision\n")
