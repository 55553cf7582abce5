import json
import socket

import requests

from pcm.emulators.octopus import OctopusEmulator
from tests.support.cluster import QUICK


def test_flower_serves_a_page_on_the_embedded_broker_until_sigterm(pcm):
    up = pcm.up("--flower", "--flower-port=0")
    serving = json.loads(up.stdout)
    assert serving["queues"] == ["pcm.control", "pcm.platform.local"]
    assert serving["flower"].startswith("http://127.0.0.1:")
    with requests.Session() as session:
        session.trust_env = False
        page = session.get(serving["flower"], timeout=60)
    assert (page.status_code, "Flower" in page.text) == (200, True)

    up.process.terminate()

    assert up.finish() == 0
    assert json.loads(up.stdout) == serving


def test_a_taken_flower_port_is_one_clear_error(pcm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = pcm.json("up", "--flower", f"--flower-port={port}", status=2)["error"]
    assert error["message"].startswith(f"Flower cannot listen on 127.0.0.1:{port}")


def test_a_second_up_waits_its_turn(pcm):
    first, second = pcm.up(), pcm.start("up")
    second.expect("waiting for it to end")
    assert "serving" not in second.stderr

    first.ctrl_c()

    assert first.finish() == 0
    second.expect("serving local")


def test_up_creates_the_schema_and_serves_through_redis(pcm, empty_postgres_url, redis_server):
    pcm.configure(database_url=empty_postgres_url, broker_url=redis_server.url)
    assert "pcm db upgrade" in pcm.json("list", status=1)["error"]["message"]
    up = pcm.up()

    submitted = pcm("submit", pcm.job(command="echo one; sleep 1; echo two"))
    job_id = submitted.stdout.strip()

    assert submitted.stderr == ""
    assert pcm("logs", "-f", job_id).stdout == "one\ntwo\n"
    assert pcm.json("logs", job_id) == {"text": "one\ntwo\n", "offset": 8, "complete": True}
    assert pcm.json("wait", job_id)["state"] == "succeeded"
    up.process.terminate()
    assert up.finish() == 0


def test_an_operator_syncs_and_shelves_a_spec_for_a_waiting_job(pcm):
    with OctopusEmulator(run_for=None) as emu:
        pcm.configure(platforms={"east": QUICK | emu.settings() | {"auto_shelve": False}})
        pcm.up()
        (report,) = pcm.json("specs", "sync", "east")
        assert (report["error"], report["offered"] > 0) == (None, True)
        run = pcm.start("run", pcm.octopus_job())
        run.expect("pcm specs shelve")

        spec = next(s for s in pcm.json("specs", "list", "--card=a100") if s["cards"] == 1)
        shelved = pcm.json("specs", "shelve", str(spec["id"]), "--price", "6")

        assert (shelved["status"], shelved["unit_price"]) == ("on_shelf", "6.00")
        job = pcm.json("wait", pcm.json("list")[0]["id"], "--until", "ready")
        assert job["state"] == "running"
        assert pcm("platforms").stdout.split("\t")[:5] == ["east", "octopus", "ok", "yes", "1"]
        assert pcm.json("abandon", job["id"])["reason"]["code"] == "abandoned"
        assert run.finish() == 1


def test_the_console_links_to_the_flower_that_was_started_with_it(pcm):
    up = pcm.up("--flower", "--flower-port=0", "--serve", "--serve-port=0")
    serving = json.loads(up.stdout)
    pcm.json("users", "add", "olga", "--role=operator")
    form = {"secret_token": pcm.json("tokens", "create", "olga")["token"]}

    with requests.Session() as session:
        session.trust_env = False
        session.post(serving["url"] + "/sign-in", form, allow_redirects=False, timeout=60)
        page = session.get(serving["url"] + "/platforms", timeout=60)

    assert f'href="{serving["flower"]}"' in page.text
