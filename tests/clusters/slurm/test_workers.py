"""Through Celery workers on Redis and PostgreSQL, which these tests share."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from pcm.domain.platforms.state import Health
from pcm.files import read_job
from pcm.platforms import Work
from tests.clusters.slurm.installations import SYSTEM
from tests.clusters.slurm.stage import SlurmStage, shared_slurm, staged
from tests.support.cluster import Cluster
from tests.support.fault_proxy import FaultProxy
from tests.support.servers import Redis
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

EXAMPLE = Path(__file__).parents[3] / "examples" / "train"


@dataclass(frozen=True)
class Installation:
    pcm: Cluster
    proxy: FaultProxy
    stage: SlurmStage
    token_file: Path

    def submit(self, command):
        return self.pcm.client.submit({"user": "alice", "command": command}).id

    def health(self):
        return self.pcm.client.platforms()[0].health

    def succeeded_once(self, job_id):
        """Wait for the job's success, which took one job on Slurm, and give the last attempt."""
        job = self.pcm.client.wait(job_id, timeout=90)
        assert job.state == "succeeded", job.reason
        made = [self.stage.slurm.jobs(each.remote_name) for each in job.attempts]
        assert [each for each in made if each] == [{job.attempts[-1].remote_id: "COMPLETED"}]
        return job.attempts[-1]


@pytest.fixture(scope="module")
def site(request, postgres, tmp_path_factory):
    slurm, folder = shared_slurm(request, SYSTEM), tmp_path_factory.mktemp("slurm")
    token_file = folder / "token"
    token_file.write_text(slurm.token())
    with (
        staged(folder, slurm) as stage,
        FaultProxy(slurm.port) as proxy,
        postgres.database() as database_url,
        Redis() as broker,
    ):
        entry = slurm.settings(stage.work_dir, url=proxy.url, token_file=str(token_file))
        home = {"PCM_HOME": str(folder / "home")}
        # The client must have the workers' home, because that is where storage is.
        with mock.patch.dict(os.environ, home):
            pcm = Cluster(folder, database_url, broker.url, {"hpc": entry}, env=home)
        with pcm:
            pcm.start_separately()
            yield Installation(pcm, proxy, stage, token_file)


def test_the_example_trains_and_its_log_comes_back(site):
    client = site.pcm.client
    job_id = client.submit(read_job(EXAMPLE / "job.yaml").with_defaults(user="alice")).id

    attempt = site.succeeded_once(job_id)

    log = eventually(lambda: (log := client.logs(job_id)).complete and log)
    weights = site.stage.work_dir / attempt.remote_name / "output" / "weights.json"
    assert "learning rate 0.03" in log.text
    assert log.text.endswith(f"Saved the weights to {weights}\n")
    assert json.loads(weights.read_text())["sizes"] == [2, 12, 12, 1]
    assert attempt.exit_code == 0


def test_a_lost_submit_reply_leaves_one_slurm_job(site):
    sent = site.proxy.count(b"POST ")
    site.proxy.lose_reply(b"POST ")

    job_id = site.submit("true")

    site.succeeded_once(job_id)
    assert (site.proxy.lost_replies, site.proxy.count(b"POST ") - sent) == (1, 1)
    assert "adopted" in [event.type for event in site.pcm.client.events(job_id)]


def test_an_expired_token_holds_the_platform_until_the_file_has_a_new_one(site):
    client, slurm = site.pcm.client, site.stage.slurm
    running = site.submit(site.stage.long_running(Work()).command)
    eventually(lambda: client.get(running).state == "running")

    site.token_file.write_text(slurm.token(lifespan=1))
    eventually(lambda: site.health() is Health.CREDENTIALS_REJECTED)
    waiting = site.submit("true")
    (site.stage.folder / f"{running}.succeeded").touch()
    eventually(lambda: client.get(waiting).reason)
    assert [client.get(each).state for each in (running, waiting)] == ["running", "queued"]
    assert "expired" in client.get(running).reason.message

    token = slurm.token()
    site.token_file.write_text(f"SLURM_JWT={token}\n")

    site.succeeded_once(running)
    site.succeeded_once(waiting)
    assert site.health() is Health.OK
    assert token not in site.pcm.output()


def test_only_a_job_that_asks_for_sh_is_warned_that_source_needs_bash(site):
    job = {"user": "alice", "command": "source /dev/null && true"}
    plans = (site.pcm.client.plan(job | shell) for shell in ({}, {"shell": "sh"}))
    assert [[each.code for each in plan.warnings] for plan in plans] == [[], ["needs_bash"]]
