"""Real workers on a Redis that has TLS, the manual's ACL user, and commands that are disabled."""

import json
import re
import signal
from contextlib import closing
from pathlib import Path

import pytest
import redis
import requests

from pcm import Client, InvalidInput
from pcm.config import load_config
from pcm.services.monitoring import server_diagnosis
from tests.end_to_end.manual import RawSender, message
from tests.servers.installations import JOB, PASSWORD, cluster_with, documented, run_a_job
from tests.support.servers import HOST, TlsRedis
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def server():
    # The second database makes the client send SELECT.
    user = documented("text").replace(">PASSWORD", f'">{PASSWORD}"').replace("/0.", "/1.")
    disabled = [f'rename-command {name} ""' for name in ("CONFIG", "KEYS", "FLUSHALL", "INFO")]
    no_channels = re.sub(r" &\S+", "", user).replace("user pcm", "user no-channels")
    others = (no_channels, "user default off", "user admin on >admin ~* &* +@all")
    with TlsRedis(user, *others, *disabled) as server:
        server.url = f"rediss://pcm@{HOST}:{server.port}/1"
        yield server


@pytest.fixture
def admin(server):
    url = server.url.replace("pcm@", "admin:admin@")
    with redis.Redis.from_url(url, ssl_ca_certs=server.certificate) as connection:
        connection.flushdb()
        connection.acl_log_reset()
        yield connection


@pytest.fixture
def settings(server):
    Path("password").write_text(f"{PASSWORD}\n", encoding="utf-8")
    return {
        "broker_url": server.url,
        "broker_password_file": str(Path("password").absolute()),
        "broker_ca_file": str(server.certificate),
    }


def page(url):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, timeout=60).text


def diagnosed(**settings):
    """What the doctor finds and advises about the broker, or None if all is well."""
    Path("pcm.yaml").write_text(json.dumps(settings))
    check = server_diagnosis.check_broker(load_config().broker_url)
    return None if check.result == "ok" else f"{check.detail}; {check.advice}"


def test_every_process_works_with_tls_and_the_documented_acl(
    tmp_path, postgres_url, settings, admin
):
    with cluster_with(tmp_path, postgres_url, **settings) as cluster:
        cluster.env["FLOWER_UNAUTHENTICATED_API"] = "true"
        flower = cluster.celery("flower", "--port=0")
        workers = [
            cluster.worker(queue, "debug") for queue in ("pcm.control", "pcm.platform.local")
        ]
        cluster.celery("beat", "-l", "debug")
        cluster.wait_until_synced()
        site = eventually(lambda: re.search(r"Visit me at (http://\S+)", cluster.log(flower)))[1]

        job = run_a_job(cluster)
        sender = RawSender(admin)
        assert sender.ask("pcm.status", job.id)["state"] == "succeeded"
        # A message that a dead worker never acknowledged is put back, which takes more commands.
        orphan = message([[job.id], {}, {}], "pcm.status")
        admin.hset("unacked", "orphan", json.dumps([orphan, "", "pcm.control"]))
        admin.zadd("unacked_index", {"orphan": 1})
        assert sender.answer(orphan)["id"] == job.id

        eventually(lambda: "pcm.status" in page(f"{site}/api/tasks"))
        eventually(lambda: "broker_use_ssl" in page(f"{site}/api/workers?refresh=1"))
        shown = page(f"{site}/api/workers") + page(f"{site}/broker")
        assert "pcm.platform.local" in page(f"{site}/api/queues/length")
        for worker in workers:
            worker.send_signal(signal.SIGTERM)
        assert [worker.wait(60) for worker in workers] == [0, 0]

        # redis-py offers its name and version to every server, and ignores a refusal.
        refused = {each["object"] for each in admin.acl_log(100)}
        assert {name for name in refused if not name.startswith("client|")} == set()
        assert "hunter2" not in shown + cluster.output()
        assert "Traceback" not in cluster.output()


def test_pcm_up_passes_the_settings_to_its_workers(pcm, settings, admin):
    pcm.configure(**settings)
    up = pcm.up("--log-level=debug")

    done = pcm("run", pcm.job(command="echo hello"))

    assert (done.returncode, done.stdout) == (0, "hello\n")
    arguments = Path(f"/proc/{json.loads(up.stdout)['worker_pid']}/cmdline")
    assert not arguments.exists() or b"hunter2" not in arguments.read_bytes()
    checks = {each["check"]: each["result"] for each in json.loads(pcm("doctor", "--json").stdout)}
    assert checks["broker"] == "ok"
    up.process.terminate()
    assert up.finish() == 0
    assert "hunter2" not in up.stdout + up.stderr + done.stderr


def test_an_untrusted_certificate_passes_nowhere_in_silence(tmp_path, settings):
    del settings["broker_ca_file"]
    with cluster_with(tmp_path, f"sqlite:///{tmp_path}/pcm.db", **settings) as cluster:
        flower = cluster.celery("flower", "--port=0")
        for process in (cluster.worker("pcm.control"), cluster.celery("beat")):
            assert process.wait(60) == 2
            (line,) = [each for each in cluster.log(process).splitlines() if "certificate" in each]
            assert re.fullmatch(
                "pcm: cannot use the broker rediss://.*; set broker_ca_file.*", line
            )
        eventually(lambda: "set broker_ca_file" in cluster.log(flower))
        assert "hunter2" not in cluster.output()


def test_a_producer_stores_its_job_and_warns_once_of_an_untrusted_certificate(
    build, east, settings, admin, pcm, caplog, monkeypatch
):
    del settings["broker_ca_file"]
    rig = build(east=east)
    pcm.configure(database_url=rig.config.database_url, **settings)
    job = JOB | {"image": "img1"}

    done = pcm("submit", pcm.job(**job))

    assert (done.returncode, done.stderr.count("set broker_ca_file")) == (0, 1)
    assert rig.state(done.stdout.strip()) == "queued"

    monkeypatch.setattr("pcm.broker._BACKOFF_SECONDS", 0)
    monkeypatch.setattr("pcm.broker._MAX_WAIT_SECONDS", 60)
    with Client() as client:
        for _ in range(2):
            rig.advance(5)
            client.submit(job)
    assert caplog.text.count("set broker_ca_file") == 1
    assert admin.dbsize() == 0


def test_the_host_name_is_verified_unless_the_url_says_otherwise(settings):
    other_name = settings["broker_url"].replace(HOST, "localhost")

    assert "a name that Redis's certificate lists" in diagnosed(
        **settings | {"broker_url": other_name}
    )
    assert diagnosed(**settings | {"broker_url": f"{other_name}?ssl_check_hostname=false"}) is None


@pytest.mark.parametrize(
    "query",
    ["ssl_cert_reqs=none", "ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={}", "ssl_ca_certs={}"],
)
@pytest.mark.parametrize("scheme", ["rediss", "redis"])
def test_a_url_may_give_its_own_tls_options(server, scheme, query):
    url = f"{server.url.replace('rediss', scheme)}?{query.format(server.certificate)}"
    assert diagnosed(broker_url=url, broker_password=PASSWORD) is None


@pytest.mark.parametrize("password", ["hunter2", None])
def test_a_wrong_or_missing_password_names_the_setting(server, password):
    problem = diagnosed(
        broker_url=server.url, broker_password=password, broker_ca_file=str(server.certificate)
    )
    assert ("broker_password" in problem, "hunter2" in problem) == (True, False)


@pytest.mark.parametrize(
    ("right", "wrong", "remedy"),
    [
        ("pcm@", "no-channels@", "the ACL that docs/servers.md"),
        ("pcm@", "nobody@", "check the user"),
        ("/1$", "/99", "the number of a database"),
        ("$", "?ssl_colour=red", "take that option out"),
        ("$", "?ssl_certfile=absent.pem", "correct the files"),
    ],
)
def test_a_worker_exits_with_one_line_if_a_setting_is_wrong(
    tmp_path, settings, right, wrong, remedy
):
    settings["broker_url"] = re.sub(right, wrong, settings["broker_url"])
    with cluster_with(tmp_path, f"sqlite:///{tmp_path}/pcm.db", **settings) as cluster:
        worker = cluster.worker("pcm.control")
        assert worker.wait(60) == 2
        log = cluster.log(worker)
        assert (log.count("pcm: "), "Traceback" in log) == (1, False)
        assert remedy in log.splitlines()[-1]


def test_a_url_without_tls_for_a_server_that_needs_it_gets_advice(server):
    assert "may want rediss://" in diagnosed(broker_url=server.url.replace("rediss", "redis"))


def test_beat_needs_no_channels(tmp_path, settings, admin):
    settings["broker_url"] = settings["broker_url"].replace("pcm@", "no-channels@")
    with cluster_with(tmp_path, f"sqlite:///{tmp_path}/pcm.db", **settings) as cluster:
        beat = cluster.celery("beat")
        eventually(lambda: admin.llen("pcm.control") or beat.poll())
        assert beat.poll() is None


def test_a_client_certificate_reaches_the_broker_and_the_result_store(tmp_path):
    with TlsRedis("tls-auth-clients yes") as server:
        files = {"ssl_certfile": server.certificate, "ssl_keyfile": server.key}
        url = f"{server.url}?ssl_certfile={server.certificate}&ssl_keyfile={server.key}"
        trust = {"broker_ca_file": str(server.certificate)}
        assert "ssl_certfile" in diagnosed(broker_url=server.url, **trust)
        with (
            cluster_with(tmp_path, f"sqlite:///{tmp_path}/db", broker_url=url, **trust) as cluster,
            closing(
                redis.Redis.from_url(server.url, ssl_ca_certs=server.certificate, **files)
            ) as r,
        ):
            cluster.worker("pcm.control")
            assert RawSender(r).ask("pcm.status", "abc")["error"]["code"] == "not_found"


def test_certificates_to_trust_are_refused_for_a_broker_without_tls(settings):
    with pytest.raises(InvalidInput, match=r"broker_ca_file: needs .* rediss://"):
        diagnosed(**settings | {"broker_url": f"redis://{HOST}"})
