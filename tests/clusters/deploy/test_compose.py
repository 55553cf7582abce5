import json
import os
import secrets
from contextlib import suppress

import pytest
import requests
import yaml

from pcm import Client
from pcm.emulators.faults import Stall
from pcm.emulators.octopus import OctopusEmulator
from tests.clusters.deploy import tools
from tests.clusters.deploy.stack import Stack
from tests.support.servers import HOST
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

PASSWORDS = {
    f"{name}_PASSWORD": secrets.token_hex(12) for name in ("POSTGRES", "REDIS", "FLOWER", "EAST")
} | {"SECRET_KEY": secrets.token_hex(12)}


def config(passwords, *options):
    file = tools.DEPLOY / "compose/compose.yaml"
    arguments = ["--file", file, "--env-file", os.devnull, *options, "config", "--format=json"]
    return tools.run("docker-compose", *arguments, env=passwords)


def model(*options):
    done = config(PASSWORDS, *options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def get(port, route, auth=None):
    with suppress(requests.ConnectionError), requests.Session() as session:
        session.trust_env = False
        return session.get(f"http://{HOST}:{port}{route}", auth=auth, timeout=60)


@pytest.mark.parametrize("name", [each for each in PASSWORDS if each != "SECRET_KEY"])
def test_no_password_has_a_default(name):
    done = config(PASSWORDS | {name: ""})
    assert done.returncode != 0
    assert name in done.stderr


def test_an_installation_that_stores_no_secrets_needs_no_key():
    done = config({k: v for k, v in PASSWORDS.items() if k != "SECRET_KEY"}, "--profile=local")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_secret_goes_to_its_worker_alone_and_ports_to_loopback_alone():
    services = model("--profile=local")["services"]
    holders = [name for name, each in services.items() if PASSWORDS["EAST_PASSWORD"] in str(each)]
    assert holders == ["worker-east"]
    holders = [name for name, each in services.items() if PASSWORDS["SECRET_KEY"] in str(each)]
    assert holders == ["worker-east", "worker-local"]
    assert {x["host_ip"] for each in services.values() for x in each.get("ports", ())} == {HOST}


def test_every_container_of_pcm_mounts_the_storage():
    folder = yaml.safe_load((tools.DEPLOY / "compose/pcm.yaml").read_text())["storage_url"]
    for service in model("--profile=local")["services"].values():
        mounts = {each["target"]: each["source"] for each in service["volumes"]}
        assert mounts.get(folder) == ("storage" if service["image"] == "pcm" else None)
    image = (tools.DEPLOY / "Dockerfile").read_text()
    assert f"-o pcm -g pcm -m 700 {folder}" in image
    # It is also the default, so that a pcm.yaml from before `storage_url` uses the volume too.
    assert f"PCM_HOME={folder.removesuffix('/storage')} " in image


@pytest.mark.timeout(400)
def test_its_commands_run_a_job_once_across_a_sigterm(tmp_path, empty_postgres_url):
    with OctopusEmulator() as east, Stack(tmp_path, model(), empty_postgres_url, east) as stack:
        east.change_secret(PASSWORDS["EAST_PASSWORD"])
        assert stack.start("migrate").wait(120) == 0
        daemons = [
            name for name, each in stack.services.items() if "migrate" in each.get("depends_on", ())
        ]
        for name in daemons:
            stack.start(name)

        client = stack.enter_context(Client(database_url=empty_postgres_url))
        eventually(lambda: any(each.synced_at for each in client.platforms()), timeout=120)
        for name in ("control", "beat", "worker-east"):
            _, *probe = stack.services[name]["healthcheck"]["test"]
            eventually(lambda name=name, probe=probe: stack.exec(name, *probe).returncode == 0)
            assert (tmp_path / f"{name}.pulse").exists()
        assert stack.exec("worker-east", "pcm", "health", "--live").returncode == 0

        flower = stack.ports["flower"]
        eventually(lambda: get(flower, "/healthcheck"))
        assert get(flower, "/", ("admin", "")).status_code == 401
        assert get(flower, "/", ("admin", PASSWORDS["FLOWER_PASSWORD"])).status_code == 200
        assert "pcm_" in eventually(lambda: get(stack.ports["metrics"], "/metrics")).text

        server = stack.ports["server"]
        assert eventually(lambda: get(server, "/readyz")).status_code == 200
        _, *probe = stack.services["server"]["healthcheck"]["test"]
        probe = [word.replace("8080", str(server)) for word in probe]
        assert stack.exec("server", *probe).returncode == 0
        assert stack.exec("server", "pcm", "users", "add", "alice", "--role=user").returncode == 0
        created = stack.exec("server", "pcm", "tokens", "create", "alice", "--json")
        token = json.loads(created.stdout)["token"]
        alice = stack.enter_context(Client(url=f"http://{HOST}:{server}", token=token))

        stall = east.faults.inject(Stall(after=True), on="create")
        job_id = alice.submit({"image": "img1", "command": "python train.py"}).id
        assert stall.reached.wait(60)
        stack.processes["worker-east"].terminate()
        eventually(lambda: "Warm shutdown" in stack.log("worker-east"))
        stall.release()
        assert stack.processes["worker-east"].wait(120) == 0
        assert client.get(job_id).attempts[0].remote_id == east.jobs()[0].id
        eventually(lambda: not client.platforms()[0].served)
        health = stack.exec("control", "pcm", "health", "pcm.platform.east")
        assert (health.returncode, health.stdout.split("\t")[1]) == (1, "down")

        stack.start("worker-east")
        assert alice.wait(job_id, timeout=120).state == "succeeded"
        assert east.calls["create"] == 1
        doctor = stack.exec("control", "pcm", "doctor", "--json")
        assert {each["result"] for each in json.loads(doctor.stdout)} == {"ok"}

        for name in daemons:
            stack.processes[name].terminate()
        statuses = {name: stack.processes[name].wait(120) for name in daemons}
        assert statuses == dict.fromkeys(daemons, 0)
        assert stack.exec("server", *probe).returncode != 0
        assert "POST /v1/jobs 201 alice" in stack.log("server")
        said = doctor.stdout + "".join(map(stack.log, daemons))
        hidden = PASSWORDS | {"token": token}
        assert [name for name, secret in hidden.items() if secret in said] == []
