"""One project goes from a laptop to Slurm, resumes on Kubernetes, and its model comes back."""

import json
import os
import random
import re
import shutil
import signal
from pathlib import Path

import pytest
import yaml

from tests.clusters.kubelet import images
from tests.clusters.kubelet.runs import await_no_helpers
from tests.clusters.slurm.installations import SYSTEM
from tests.clusters.slurm.stage import shared_slurm, staged
from tests.support.cluster import Cluster
from tests.support.servers import Redis
from tests.support.shell import Shell
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(400)]

KEY = "swordfish-0123456789"
SHARDS = [random.Random(number).randbytes(700_000) for number in range(5)]
# Each epoch adds a shard to the weights. The first run hangs after three, until it is killed.
TRAINER = """#!/bin/sh -e
echo "the key is $API_KEY"
touch "$PCM_CHECKPOINT/history"
for epoch in 0 1 2 3 4; do
    grep -q "^epoch $epoch " "$PCM_CHECKPOINT/history" && continue
    [ "$PCM_ATTEMPT $epoch" != "0 3" ] || { echo "process $$ hangs"; exec sleep 300; }
    cat "$DATA/$epoch" >> "$PCM_CHECKPOINT/weights"
    echo "epoch $epoch in run $PCM_ATTEMPT as $(id -u)" >> "$PCM_CHECKPOINT/history"
done
mkdir "$PCM_OUTPUT/model"
cp "$PCM_CHECKPOINT/weights" "$PCM_CHECKPOINT/history" "$PCM_OUTPUT/model"
echo "{\\"epochs\\": 5, \\"key_length\\": ${#API_KEY}}" > "$PCM_OUTPUT/metrics.json"
sleep 1
"""
JOB = {
    "workdir": ".",
    "image": {"hpc": None, "k8s": images.DASH},
    "setup": "export DATA=$PWD/data",
    "command": "./train.sh",
    "secrets": ["API_KEY"],
    "resources": {"cpu": 0.1, "memory": "64Mi"},
    "platforms": ["hpc", "k8s"],
    "strategy": "ordered",
    "retries": 1,
}


@pytest.fixture
def site(request, stage, postgres, tmp_path):
    """Celery workers and a server, on Redis and PostgreSQL. Their storage is a plain folder."""
    stage.claim("work")
    stage.label_namespace({"pod-security.kubernetes.io/enforce": "restricted"})
    folder, slurm = tmp_path / "site", shared_slurm(request, SYSTEM)
    folder.mkdir()
    with staged(folder, slurm) as hpc, postgres.database() as database_url, Redis() as broker:
        k8s = stage.settings() | {"work_claim": "work", "security": "restricted"}
        env = {"PCM_HOME": str(folder / "home")}
        platforms = {"hpc": hpc.settings(), "k8s": k8s}
        with Cluster(folder, database_url, broker.url, platforms, lease="20s", env=env) as site:
            with site.config_file.open("a") as config:
                config.write("secret_key: a-key-for-this-test\n")
            site.start_separately()
            yield site


@pytest.fixture
def laptop(site, tmp_path):
    """Runs `pcm` with nothing but the server's URL and a user's token, and returns its output."""
    server = site.start("pcm", "serve", "--json", "--port=0")
    url = eventually(lambda: re.search(r'"url": "(\S+)"', site.log(server)))[1]
    site.client.add_user("ann", role="user")
    token = site.client.create_token("ann").token
    env = {"PCM_URL": url, "PCM_TOKEN": token, "PCM_HOME": str(tmp_path / "laptop")}

    def pcm(*arguments, **options):
        done = Shell()(*arguments, env=env, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return pcm


def write_project(folder):
    (folder / "data").mkdir(parents=True)
    for number, shard in enumerate(SHARDS):
        (folder / "data" / str(number)).write_bytes(shard)
    (folder / "train.sh").write_text(TRAINER)
    (folder / "train.sh").chmod(0o755)
    (folder / "job.yaml").write_text(yaml.safe_dump(JOB))


def test_a_job_that_is_killed_on_slurm_resumes_on_kubernetes(site, laptop, stage):
    operator = site.client
    write_project(project := Path("project"))
    laptop("secrets", "set", "API_KEY", input=KEY)
    # Slurm's jobs could read any folder of this host. So the project is gone before one can start.
    for platform in ("hpc", "k8s"):
        operator.cordon(platform, reason="not yet")
    job_id = json.loads(laptop("submit", "job.yaml", "--json", cwd=project))["id"]
    shutil.rmtree(project)
    operator.uncordon("hpc")

    eventually(lambda: operator.get(job_id).state == "running", timeout=120)
    hanging = eventually(lambda: re.search(r"process (\d+) hangs", laptop("logs", job_id)))
    operator.cordon("hpc", reason="the retry is to go elsewhere")
    operator.uncordon("k8s")
    os.kill(int(hanging[1]), signal.SIGKILL)

    job = operator.wait(job_id, timeout=180)
    runs = [(attempt.platform, attempt.state) for attempt in job.attempts]
    assert runs == [("hpc", "failed"), ("k8s", "succeeded")], job.reason
    laptop("download", job_id, "--to", "results")
    assert Path("results/model/weights").read_bytes() == b"".join(SHARDS)
    assert Path("results/model/history").read_text().splitlines() == [
        *(f"epoch {epoch} in run 0 as {os.getuid()}" for epoch in (0, 1, 2)),
        *(f"epoch {epoch} in run 1 as 1000" for epoch in (3, 4)),
    ]
    status = json.loads(laptop("status", job_id, "--json"))
    assert status["metrics"] == {"epochs": 5, "key_length": len(KEY)}
    log = laptop("logs", job_id)
    assert "the key is" in log
    assert KEY not in log + site.output()
    assert stage.listed("secrets") == []
    await_no_helpers(stage)
