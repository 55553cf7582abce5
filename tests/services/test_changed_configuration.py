"""What PCM says after `pcm.yaml` is edited: of older settings, and of platforms that have gone."""

from contextlib import closing
from datetime import timedelta

import pytest
import yaml

from pcm import Client
from pcm.services.monitoring import health, settings_in_use
from pcm.store import workers
from tests.support.doctor import diagnose, not_ok
from tests.support.shell import Shell

EAST = "pcm.platform.east"
LEFT = "east has left the configuration"


def edit(rig, *, into=None, east=(), **top_level):
    settings = yaml.safe_load(rig.config_file.read_text()) | top_level
    settings["platforms"].get("east", {}).update(east)
    path = into or rig.config_file
    path.write_text(yaml.safe_dump(settings))
    return path


def entries(rig):
    return yaml.safe_load(rig.config_file.read_text())["platforms"]


def test_an_edited_max_active_is_reported_until_the_workers_restart(sql_rig):
    edit(sql_rig, east={"max_active": 4})
    checks = diagnose(sql_rig.config_file)
    assert not_ok(checks) == {EAST: "warning"}
    assert "older settings: platforms.east.max_active is not set there and 4" in checks[EAST].detail
    assert "restart" in checks[EAST].advice
    sql_rig.restart()
    assert not_ok(diagnose(sql_rig.config_file)) == {}


def test_a_worker_that_was_left_out_of_a_restart_is_reported(rig):
    [old] = rig.workers
    edit(rig, lease="30s")
    rig.workers.clear()
    new = rig.restart()
    old.heartbeat()
    new.heartbeat()
    assert not_ok(diagnose(rig.config_file)) == {"pcm.control": "warning", EAST: "warning"}
    old.close()
    new.heartbeat()
    assert not_ok(diagnose(rig.config_file)) == {}


def test_edited_secrets_and_free_text_are_reported_but_leave_no_trace(rig, east):
    webhook = {"url": "http://127.0.0.1/hook/hunter2", "secret": "hunter2" * 5}
    original = edit(rig, into=rig.config_file.with_name("other.yaml"))
    edit(rig, east={"password": "hunter2"}, webhooks={"chat": webhook})
    rig.advance(1)
    checks = diagnose(original)
    assert "platforms.east.password was edited" in checks[EAST].detail
    assert "webhooks.chat was edited" in checks["pcm.control"].detail

    def stored_settings():
        with rig.db.read() as tx:
            return [(each.settings, each.edited) for each in workers.running(tx)]

    rig.restart()
    with_one_secret = stored_settings()
    edit(rig, east={"password": "other"}, webhooks={"chat": webhook | {"url": "http://127.0.0.1"}})
    rig.restart()
    assert stored_settings() == with_one_secret


def test_another_hosts_paths_and_spelling_are_no_alarm(rig, east, tmp_path):
    (tmp_path / "secret").write_text(east.secret)
    same = {"password": None, "password_file": "secret", "poll_interval": "1000ms"}
    path = edit(rig, into=tmp_path / "pcm.yaml", east=same | {"price_factor": "1.0"})
    rig.config_file.write_text(rig.config_file.read_text() + "# A comment.\n")
    rig.advance(1)
    assert not_ok(diagnose(path)) == {}


def test_a_file_that_only_names_the_servers_is_no_alarm(build, east, tmp_path):
    rig = build(east=east, lease="45s")
    path = edit(rig, into=tmp_path / "pcm.yaml", platforms={}, lease="20s")
    assert not_ok(diagnose(path)) == {"configuration": "warning"}


def test_a_half_written_file_does_not_disturb_the_heartbeat(rig):
    rig.config_file.write_text("platforms: [")
    rig.advance(30)
    assert rig.platform("east").served


def test_a_platform_that_was_added_needs_a_restart_and_not_a_second_pcm_up(rig, west):
    edit(rig, platforms=entries(rig) | {"west": west.settings()})
    checks = diagnose(rig.config_file)
    assert "platforms is east there and east, west in the file" in checks["pcm.control"].detail
    assert checks["pcm.platform.west"].advice.startswith("restart")


@pytest.mark.parametrize("new_name", ["orient", None])
def test_a_platform_with_live_jobs_is_said_to_have_left_the_configuration(rig, east, new_name):
    job, _ = rig.running()
    before = entries(rig)
    rig.restart(platforms={new_name: before["east"]} if new_name else {})
    rig.run_for(30, pace=10)

    with Client(config=rig.config) as client:
        said = [
            client.get(job).reason.message,
            client.why(job).reason.message,
            next(each for each in client.platforms() if each.name == "east").reason.message,
            health.check(rig.config, [EAST])[0].detail,
        ]
    check = diagnose(rig.config_file)[EAST]
    assert check.result == "failed"
    for text in (*said, f"{check.detail} {check.advice}"):
        assert LEFT in text
        assert "put it back" in text
        assert "pcm up" not in text

    assert east.calls["stop"] == 0
    rig.client.stop(job)
    rig.restart(platforms=before)
    rig.reach(job, "stopped")


def test_the_command_warns_that_a_stop_cannot_reach_a_removed_platform(rig):
    job, _ = rig.running()
    # The command has the real clock, by which the worker must not end in the future.
    rig.offset = timedelta(0)
    rig.workers.pop().close()
    rig.restart(platforms={})
    with closing(Shell()) as pcm:
        warning = pcm("stop", job, "--config", rig.config_file).stderr
    assert LEFT in warning
    assert "pcm up" not in warning


def test_a_removal_survives_the_last_heartbeats_of_a_rolling_restart(rig, west):
    job, _ = rig.running()
    old = rig.workers.pop()
    rig.restart(platforms={"west": west.settings()})
    old.heartbeat()
    old.close()
    rig.advance(1)
    with Client(config=rig.config) as client:
        assert LEFT in client.why(job).reason.message


def test_why_gives_the_remedy_for_a_removed_platform_to_running_and_queued_jobs(rig, west):
    running, _ = rig.running()
    queued = rig.submit(platforms=["east"])
    rig.workers.pop().close()
    rig.restart(platforms={"west": west.settings()})
    rig.run_for(2)
    with Client(config=rig.config) as client:
        for answer in map(client.why, (running, queued)):
            assert LEFT in answer.reason.message
            assert answer.remedy.startswith("put it back")


def test_the_advice_to_restart_after_a_rename_says_what_that_does_to_jobs(rig):
    edit(rig, platforms={"orient": entries(rig)["east"]})

    advice = diagnose(rig.config_file)["pcm.control"].advice

    assert advice.endswith("no longer follow or stop any job on east")


def test_a_kubernetes_namespace_is_compared_under_its_key_in_the_file(build):
    entry = {"type": "kubernetes", "url": "http://127.0.0.1:1", "token": "t", "namespace": "a"}
    rig = build(k8s=entry, started=False)

    summary = settings_in_use.summarise(rig.config, "pcm.platform.k8s")

    assert summary["platforms.k8s.namespace"] == "a"
