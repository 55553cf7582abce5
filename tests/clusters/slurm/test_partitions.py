"""Which partition a job reaches, on a release that does not say which is the default."""

import pytest

from pcm import Allocation
from tests.clusters.slurm.daemons import Slurm
from tests.clusters.slurm.installations import NEWER
from tests.support.cluster import Cluster

pytestmark = pytest.mark.cluster

# Its name puts it before `main`, which is the default and has no limits.
BRIEF = "PartitionName=brief Nodes=n1,n2 MaxTime=30 MaxMemPerNode=1024 DefMemPerCPU=300\n"


@pytest.fixture(scope="module")
def slurm():
    with Slurm(NEWER, extra=BRIEF) as slurm:
        yield slurm


@pytest.fixture(scope="module")
def client(slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    platforms, home = {"hpc": slurm.settings(folder)}, {"PCM_HOME": str(folder / "home")}
    with Cluster(folder, f"sqlite:///{folder}/pcm.db", None, platforms, env=home) as pcm:
        pcm.start_together()
        yield pcm.client


def run(client, **fields):
    job = client.wait(client.submit({"user": "alice", "command": "true"} | fields).id, timeout=90)
    assert job.state == "succeeded", job.reason
    return job


@pytest.mark.parametrize(
    ("fields", "partition"),
    [({}, "main"), ({"max_runtime": "12h"}, "main"), ({"max_runtime": "5m"}, "brief")],
)
def test_a_job_goes_where_no_time_limit_cuts_it_short(client, slurm, fields, partition):
    (attempt,) = run(client, **fields).attempts
    assert slurm.job(attempt.remote_id)["Partition"] == partition


def test_plan_and_status_show_the_cores_and_memory_that_slurm_gives(client, slurm):
    fields = {"max_runtime": "5m", "resources": {"cpu": 1.5}}
    (planned,) = client.plan({"user": "alice", "command": "true"} | fields).assignments
    (attempt,) = run(client, **fields).attempts

    given = slurm.job(attempt.remote_id)
    assert (given["NumCPUs"], given["MinMemoryCPU"]) == ("2", "300M")
    assert planned.allocation == attempt.allocation == Allocation(2, 600 * 2**20)


def test_a_job_that_one_partition_would_never_start_runs_once_in_another(client, slurm):
    job = run(client, max_runtime="5m", resources={"memory": "2Gi"})
    made = [slurm.jobs(each.remote_name) for each in job.attempts]
    assert [list(each.values()) for each in made] == [["CANCELLED"], ["COMPLETED"]]
    assert slurm.job(job.attempts[-1].remote_id)["Partition"] == "main"
