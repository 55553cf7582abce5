import pytest
import yaml

from pcm.emulators.faults import Throttle
from pcm.services.monitoring import diagnosis
from tests.support.servers import HOST, reserve_port


def diagnose(path):
    findings = {each.check: each for each in diagnosis.diagnose(str(path))}
    assert all(x.advice for x in findings.values() if x.result in ("failed", "warning"))
    return findings


def troubles(findings):
    return {check: each.result for check, each in findings.items() if each.result != "ok"}


@pytest.fixture
def written(tmp_path):
    def written(**settings):
        (tmp_path / "pcm.yaml").write_text(yaml.safe_dump(settings))
        return tmp_path / "pcm.yaml"

    return written


@pytest.fixture
def rig(build, east, monkeypatch):
    monkeypatch.setenv("EAST_PASSWORD", east.secret)
    return build(east=(east, {"password": "${EAST_PASSWORD}"}))


def test_a_sound_installation_passes_every_check_and_gets_no_job(rig, east):
    logins = east.calls["login"]
    findings = diagnose(rig.config_file)
    assert list(findings) == [
        *("configuration", "database", "schema", "broker", "beat", "pcm.control"),
        *("pcm.platform.east", "east login", "east specs"),
    ]
    assert troubles(findings) == {}
    assert east.calls["login"] == logins + 1
    assert east.calls["create"] == 0
    assert rig.client.list() == []


def test_platforms_are_checked_though_both_servers_are_down(written, east, west):
    west.faults.outage = True
    with reserve_port() as unused:
        server = f"{HOST}:{unused.getsockname()[1]}"
        path = written(
            database_url=f"postgresql://pcm:hunter2@{server}/pcm",
            broker_url=f"redis://:hunter2@{server}/0",
            platforms={"west": west.settings(), "east": east.settings() | {"rate_limit": "5/s"}},
        )
        findings = diagnose(path)
    assert troubles(findings) == {
        **dict.fromkeys(("database", "broker", "west login"), "failed"),
        **dict.fromkeys(("schema", "workers", "west specs"), "skipped"),
    }
    assert findings["east specs"].result == "ok"
    assert "hunter2" not in repr(findings)


def test_an_empty_database_is_left_empty(written, empty_postgres_url, redis_server):
    path = written(database_url=empty_postgres_url, broker_url=redis_server.url)
    for _ in range(2):
        findings = diagnose(path)
        assert "pcm db upgrade" in findings["schema"].detail
    assert troubles(findings) == {
        "configuration": "warning",
        "schema": "failed",
        "workers": "skipped",
    }


def test_each_missing_worker_comes_with_its_command(written, redis_server):
    findings = diagnose(written(broker_url=redis_server.url, platforms={"a": {"type": "local"}}))
    for queue in ("pcm.control", "pcm.platform.a"):
        assert findings[queue].result == "failed"
        assert f"celery -A workers worker -Q {queue}`" in findings[queue].advice


def test_a_broken_configuration_is_a_finding(written):
    findings = diagnose(written(platforms={"east": {"type": "octopos"}}))
    assert "did you mean octopus" in findings.pop("configuration").detail
    assert set(troubles(findings).values()) == {"skipped"}


def test_a_wrong_password_is_tried_once_and_not_shown(rig, east, monkeypatch):
    monkeypatch.setenv("EAST_PASSWORD", "hunter2")
    logins = east.calls["login"]
    findings = diagnose(rig.config_file)
    assert troubles(findings) == {"east login": "failed", "east specs": "skipped"}
    assert east.calls["login"] == logins + 1
    assert "hunter2" not in repr(findings)
    assert rig.platform("east").health == "ok"


def test_where_the_secret_is_not_set_the_workers_word_is_taken(rig, east, monkeypatch):
    monkeypatch.delenv("EAST_PASSWORD")
    calls = east.calls.total()
    findings = diagnose(rig.config_file)
    assert troubles(findings) == {}
    assert "EAST_PASSWORD is not set" in findings["east login"].detail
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
    assert troubles(diagnose(rig.config_file)) == {"east login": "warning"}


def test_a_platform_that_asked_for_a_pause_is_left_alone(build, east):
    east.faults.inject(Throttle(600), on=None)
    rig = build(east=east)
    calls = east.calls.total()
    assert "rate_limit" in diagnose(rig.config_file)["east login"].advice
    assert east.calls.total() == calls


def test_specs_that_nobody_shelved_are_a_warning(build, east):
    findings = diagnose(build(east=(east, {"auto_shelve": False})).config_file)
    assert troubles(findings) == {"east specs": "warning"}
    assert "pcm specs shelve" in findings["east specs"].advice


def test_a_platform_that_offers_nothing_fails(rig, east):
    east.specs.clear()
    assert troubles(diagnose(rig.config_file)) == {"east specs": "failed"}
