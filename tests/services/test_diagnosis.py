from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
import yaml

from pcm import Client
from pcm.emulators.faults import Fault, Throttle
from tests.support.doctor import diagnose, not_ok
from tests.support.rig import JOB, statements
from tests.support.servers import HOST, reserve_port


@pytest.fixture
def write_config(tmp_path):
    def write_config(**settings):
        (tmp_path / "pcm.yaml").write_text(yaml.safe_dump(settings))
        return tmp_path / "pcm.yaml"

    return write_config


@pytest.fixture
def rig(build, east, monkeypatch):
    monkeypatch.setenv("EAST_PASSWORD", east.secret)
    return build(east=(east, {"password": "${EAST_PASSWORD}"}))


def test_a_healthy_installation_passes_every_check_and_gets_no_job(rig, east):
    logins = east.calls["login"]
    checks = diagnose(rig.config_file)
    assert list(checks) == [
        *("configuration", "database", "schema", "broker", "storage", "beat", "pcm.control"),
        *("pcm.platform.east", "east login", "east specs"),
    ]
    assert not_ok(checks) == {}
    assert east.calls["login"] == logins + 1
    assert east.calls["create"] == 0
    assert rig.client.list() == []


def test_platforms_are_checked_though_both_servers_are_down(write_config, east, west):
    west.faults.outage = True
    with reserve_port() as unused:
        server = f"{HOST}:{unused.getsockname()[1]}"
        path = write_config(
            database_url=f"postgresql://pcm:hunter2@{server}/pcm",
            broker_url=f"redis://:hunter2@{server}/0",
            platforms={"west": west.settings(), "east": east.settings() | {"rate_limit": "5/s"}},
        )
        checks = diagnose(path)
    assert not_ok(checks) == {
        **dict.fromkeys(("database", "broker", "west login"), "failed"),
        **dict.fromkeys(("schema", "workers", "west specs"), "skipped"),
    }
    assert checks["east specs"].result == "ok"
    assert "hunter2" not in repr(checks)


def test_an_empty_database_is_left_empty(write_config, empty_postgres_url, redis_server):
    path = write_config(database_url=empty_postgres_url, broker_url=redis_server.url)
    for _ in range(2):
        checks = diagnose(path)
        assert "pcm db upgrade" in checks["schema"].detail
    assert not_ok(checks) == {
        "configuration": "warning",
        "schema": "failed",
        "workers": "skipped",
    }


def test_each_missing_worker_comes_with_its_command(write_config, redis_server):
    checks = diagnose(write_config(broker_url=redis_server.url, platforms={"a": {"type": "local"}}))
    for queue in ("pcm.control", "pcm.platform.a"):
        assert checks[queue].result == "failed"
        assert f"celery -A workers worker -Q {queue}`" in checks[queue].advice


def test_a_broken_configuration_is_a_failed_check(write_config):
    checks = diagnose(write_config(platforms={"east": {"type": "octopos"}}))
    assert "did you mean octopus" in checks.pop("configuration").detail
    assert set(not_ok(checks).values()) == {"skipped"}


def test_a_wrong_password_is_tried_once_and_not_shown(rig, east, monkeypatch):
    monkeypatch.setenv("EAST_PASSWORD", "hunter2")
    logins = east.calls["login"]
    checks = diagnose(rig.config_file)
    assert not_ok(checks) == {"east login": "failed", "east specs": "skipped"}
    assert east.calls["login"] == logins + 1
    assert "hunter2" not in repr(checks)
    assert rig.platform("east").health == "ok"


def test_where_the_secret_is_not_set_the_workers_stored_health_is_used(rig, east, monkeypatch):
    monkeypatch.delenv("EAST_PASSWORD")
    calls = east.calls.total()
    checks = diagnose(rig.config_file)
    assert not_ok(checks) == {}
    assert "EAST_PASSWORD is not set" in checks["east login"].detail
    assert "for this worker" not in checks["east login"].detail
    assert east.calls.total() == calls

    rig.kill(rig.workers[0])
    rig.advance(21)
    assert diagnose(rig.config_file)["east login"].result == "warning"


def test_a_worker_without_the_secret_fails_even_if_this_host_has_it(build, east, monkeypatch):
    rig = build(east=(east, {"password": "${EAST_PASSWORD}"}))
    assert diagnose(rig.config_file)["east login"].result == "failed"
    rig.kill(rig.workers[0])
    monkeypatch.setenv("EAST_PASSWORD", east.secret)
    login = diagnose(rig.config_file)["east login"]
    assert login.result == "failed"
    assert "EAST_PASSWORD is not set for this worker (it answers this host)" in login.detail


def test_a_platform_that_only_its_worker_reaches_is_a_warning(rig, east):
    east.faults.outage = True
    assert not_ok(diagnose(rig.config_file)) == {"east login": "warning"}


def test_a_platform_that_asked_for_a_pause_is_left_alone(build, east):
    east.faults.inject(Throttle(600), on=None)
    rig = build(east=east)
    calls = east.calls.total()
    assert "rate_limit" in diagnose(rig.config_file)["east login"].advice
    assert east.calls.total() == calls


def test_specs_that_nobody_shelved_are_a_warning(build, east):
    checks = diagnose(build(east=(east, {"auto_shelve": False})).config_file)
    assert not_ok(checks) == {"east specs": "warning"}
    assert "pcm specs shelve" in checks["east specs"].advice


def test_a_platform_that_offers_nothing_fails(rig, east):
    east.specs.clear()
    assert not_ok(diagnose(rig.config_file)) == {"east specs": "failed"}


@pytest.mark.parametrize(
    ("password", "outage", "code", "remedy"),
    [
        ("wrong", False, "credentials_rejected", "correct its account or secret"),
        ("${NOT_SET}", False, "credentials_rejected", "correct its account or secret"),
        (None, True, "platform_unreachable", "check its settings"),
    ],
)
def test_a_failed_first_login_is_named_with_its_remedy(build, east, password, outage, code, remedy):
    east.faults.outage = outage
    rig = build(east=(east, {"password": password or east.secret}))
    job = rig.submit()
    rig.run_for(2)
    for reason in (rig.client.why(job).reason, rig.client.plan(JOB).reason):
        assert reason.code == code
        assert remedy in reason.message
    login = diagnose(rig.config_file)["east login"]
    assert login.result == "failed"
    assert ("`url`" if outage else "secret") in login.advice


def test_a_sync_that_fails_only_for_the_worker_is_a_warning(build, east):
    offered = list(east.specs)
    east.specs.clear()
    rig = build(east=east)
    east.specs.extend(offered)
    checks = diagnose(rig.config_file)
    assert not_ok(checks) == {"east specs": "warning"}
    assert "last sync failed" in checks["east specs"].detail


@dataclass
class Dated(Fault):
    """Gives each reply the `Date` of a clock that is this far ahead."""

    ahead: timedelta

    def apply(self, work, error):
        date = format_datetime(datetime.now(UTC) + self.ahead, usegmt=True)
        return work().with_headers({"Date": date})


@pytest.mark.parametrize("doctor_has_secret", [True, False])
def test_a_wrong_clock_is_reported_until_it_is_set(rig, east, monkeypatch, doctor_has_secret):
    def clock_check():
        with monkeypatch.context() as patch:
            if not doctor_has_secret:
                rig.adapter("east").probe()
                rig.workers[0].heartbeat()
                patch.delenv("EAST_PASSWORD")
            return diagnose(rig.config_file).get("east clock")

    clock = east.faults.inject(Dated(timedelta(hours=-8)), on=None, times=None)
    check = clock_check()
    assert (check.result, check.detail) == ("warning", "its clock is about 8h behind PCM's")
    clock.ahead = timedelta(minutes=5)
    assert clock_check().detail == "its clock is about 5m ahead of PCM's"
    clock.ahead = timedelta(0)
    assert clock_check() is None


def test_a_reply_with_a_date_costs_no_statement(rig, east):
    east.faults.inject(Dated(timedelta(hours=1)), on=None, times=None)
    with statements(rig.workers[0].context.db) as seen:
        rig.adapter("east").probe()
    assert rig.workers[0].handles["east"].clock
    assert seen == []


def test_the_default_installation_needs_a_worker_only_while_it_has_jobs():
    assert not_ok(diagnose(None)) == {"beat": "skipped"}
    with Client() as client:
        client.submit({"user": "alice", "command": "true"})
    checks = diagnose(None)
    assert checks["pcm.control"].result == "failed"
    assert "pcm up" in checks["pcm.control"].advice


def test_a_local_platform_is_not_told_to_check_its_url(write_config, tmp_path, monkeypatch):
    (tmp_path / "platforms").touch()
    monkeypatch.setenv("PCM_HOME", str(tmp_path))
    login = diagnose(write_config(platforms={"here": {"type": "local"}}))["here login"]
    assert login.result == "failed"
    assert "PCM_HOME" in login.advice


def test_work_that_a_restore_has_suspended_is_a_warning(rig):
    rig.kill(rig.workers[0])
    rig.advance(21)
    rig.client.mark_restored()
    assert diagnose(rig.config_file)["restore"].result == "warning"


def test_a_misspelt_card_in_max_cards_is_reported(build, east):
    rig = build(east=(east, {"max_cards": {"a100": 8, "A1000": 4}}))

    checks = diagnose(rig.config_file)

    assert list(not_ok(checks)) == ["east max_cards"]
    assert "it limits A1000, but the cards are A100" in checks["east max_cards"].detail
