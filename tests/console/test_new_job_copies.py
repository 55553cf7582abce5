"""Starting a new job from another job's document."""

import pytest

from tests.console.form_filling import open_as

PLAN, SUBMIT = "Show the plan", "Submit the job"


@pytest.fixture
def rig(build, east):
    rig = build(east=east, here={"type": "local", "open_to_users": True})
    rig.client.add_org("vision", ["alice"])
    return rig


def test_a_copy_has_the_same_fields_but_no_key_and_no_values_of_env(rig, api):
    fields = {"resources": {"card": "A100", "memory": "8Gi"}, "retries": 2, "hold": True}
    old = rig.submit(key="k", env={"TOKEN": "hunter2"}, params={"b": 1, "a": "x"}, **fields)

    form = open_as(api, "alice", f"/jobs/new?from={old}")

    assert "type these again: TOKEN" in form.text("#source")
    assert "key has been left out" in form.text("#source")
    assert "hunter2" not in form.response.text
    assert "no value: TOKEN" in form.press(PLAN).text("#warnings")
    answer = form.press(PLAN, {"env": "TOKEN=new"}).press(SUBMIT)
    new = rig.client.get(answer.location.removeprefix("/jobs/"))
    assert new.id != old
    assert new.document | {"key": "k"} == rig.client.get(old).document
    assert new.env_names == ("TOKEN",)


def test_a_copy_keeps_its_snapshot_which_only_its_user_can_run(rig, api, tmp_path):
    (tmp_path / "train.py").write_text("print(1)")
    old = rig.client.submit({"user": "alice", "workdir": str(tmp_path), "script": "train.py"})
    path = f"/jobs/new?from={old.id}"

    own, other = open_as(api, "alice", path), open_as(api, "olga", path, "operator")

    new = rig.client.get(own.press(PLAN).press(SUBMIT).location.removeprefix("/jobs/"))
    assert new.document["snapshot"] == old.document["snapshot"]
    assert "is that user's" in other.text("#source")
    assert "'olga' has no snapshot" in other.press(PLAN).errors["other"]


def test_a_copy_says_that_it_will_not_start_in_the_old_jobs_folder(rig, api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    form = open_as(api, "alice", f"/jobs/new?from={rig.submit()}")

    assert f"submitted from the folder {tmp_path}" in form.text("#source")


def test_a_copy_of_another_users_job_is_the_callers_own(rig, api):
    old = rig.submit(org="vision", labels={"schedule": "nightly", "team": "a"})

    form = open_as(api, "olga", f"/jobs/new?from={old}", "operator")

    assert "submitted by alice" in form.text("#source")
    new = rig.client.get(form.press(PLAN).press(SUBMIT).location.removeprefix("/jobs/"))
    assert (new.user, new.org, new.labels) == ("olga", None, {"team": "a"})


def test_a_job_that_the_caller_may_not_read_cannot_be_copied(rig, api):
    page = open_as(api, "bob", f"/jobs/new?from={rig.submit()}")

    assert page.status == page.open("/jobs/new?from=nosuchjobatall").status == 404
    assert "train.py" not in page.response.text
