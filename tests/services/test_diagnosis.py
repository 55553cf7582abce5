import pytest
import yaml

from pcm.emulators.faults import Throttle
from pcm.services.monitoring import diagnosis
from tests.support.servers import HOST, reserve_port


def diagnose(path):
    checks = {each.check: each for each in diagnosis.diagnose(str(path))}
    assert all(x.advice for x in checks.values() if x.result in ("failed", "warning"))
    return checks


def not_ok(checks):
    return {check: each.result for check, each in checks.items() if each.result != "ok"}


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
        *("configuration", "database", "schema", "broker", "beat", "pcm.control"),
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
