"""Against a site that enforces its accounts' limits, and has a node of MIG slices."""

from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.platforms import AttemptState, QueueFull, QueueRejected, Rejected, Work
from tests.clusters.slurm.daemons import USER, Slurm
from tests.clusters.slurm.jobs import ending, log
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

SITE = """
AccountingStorageEnforce=limits,qos
AccountingStorageTRES=gres/gpu
PartitionName=strict Nodes=n1,n2
"""
ACCOUNTS = (
    "add qos long MaxWall=60 MaxTRESPerJob=gres/gpu=1",
    "add qos deny MaxTRESPerJob=cpu=2 MaxSubmitJobsPerUser=1 Flags=DenyOnLimit",
    "add qos cards MinTRESPerJob=gres/gpu=1 Flags=DenyOnLimit",
    "add qos share MaxTRESPerUser=gres/gpu=1",
    "add account lab",
    f"add user {USER} Account=lab QOS=normal,long,deny,cards,share DefaultQOS=normal MaxWall=90",
)


@pytest.fixture(scope="module")
def slurm(installation):
    with Slurm(installation, accounting=True, gres=("gpu:1g.10gb:2", "gpu:2"), extra=SITE) as slurm:
        for line in ACCOUNTS:
            slurm.run("sacctmgr", "--immediate", *line.split())
        eventually(lambda: "Account=lab" in slurm.run("scontrol", "show", "assoc_mgr"))
        slurm.run("scontrol", "update", "PartitionName=strict", "AllowQos=long")
        yield slurm


def launch(rig, work, queue="main", gres=None):
    offers = rig.adapter.specs().offers
    (offer,) = (x for x in offers if (x.queue, x.detail.get("gres")) == (queue, gres))
    return replace(rig.launch(work), offer=offer)


@pytest.mark.parametrize(("settings", "minutes"), [({}, 90), ({"qos": "long"}, 60)])
def test_specs_have_the_time_limit_of_the_association_or_the_qos(connect, settings, minutes):
    rig = connect(account="lab", **settings)
    limits = {each.queue: each.max_runtime for each in rig.adapter.specs().offers}
    assert (limits["main"], limits["short"]) == (timedelta(minutes=minutes), timedelta(minutes=10))

    job = rig.create(launch(rig, Work(command="true", max_runtime=timedelta(minutes=minutes))))

    assert ending(rig, job).state == AttemptState.SUCCEEDED


def test_a_partition_that_requires_a_qos_takes_the_job_with_it(connect):
    rig = connect(account="lab", qos="long")
    job = rig.create(launch(rig, Work(command="echo $SLURM_JOB_QOS"), "strict"))
    assert (ending(rig, job).state, log(rig, job)) == ("succeeded", "long\n")

    rig = connect(account="lab", qos="unknown")
    with pytest.raises(QueueRejected, match="Set the platform's qos"):
        rig.create(launch(rig, Work(command="true"), "strict"))


def test_too_large_a_job_is_refused_for_good_and_one_too_many_only_for_now(connect):
    rig = connect(account="lab", qos="deny")
    with pytest.raises(QueueRejected, match="allows cpu=2 per job, and the job asks for 3"):
        rig.create(launch(rig, Work(command="true", cpu=3)))
    rig.running()
    with pytest.raises(QueueFull):
        rig.create(launch(rig, Work(command="true")))


def test_a_qos_that_requires_cards_refuses_a_job_with_none_for_good(connect):
    rig = connect(account="lab", qos="cards")
    with pytest.raises(QueueRejected, match="requires gres/gpu=1"):
        rig.create(launch(rig, Work(command="true")))


@pytest.mark.parametrize(
    ("qos", "where", "words"),
    [
        ("long", {"gres": "gpu:2"}, "QOSMaxGRESPerJob: .* smaller resources"),
        ("share", {"gres": "gpu:2"}, "QOSMaxGRESPerUser: it allows gres/gpu=1 per user"),
        ("normal", {"queue": "strict"}, "qos"),
    ],
)
def test_a_job_that_is_queued_over_a_limit_is_refused(connect, slurm, qos, where, words):
    rig = connect(account="lab", qos=qos)
    over = launch(rig, Work(command="true"), **where)
    with pytest.raises(QueueRejected, match=words):
        rig.create(over)
    assert list(slurm.jobs(over.name).values()) == ["CANCELLED"]


def test_a_job_waits_for_a_limit_that_other_jobs_have_filled(connect):
    rig = connect(account="lab", qos="share")
    work = rig.stage.long_running(Work())
    rig.wait_for(rig.create(launch(rig, work, gres="gpu:1")), AttemptState.RUNNING)
    job = rig.create(launch(rig, work, gres="gpu:1"))
    eventually(lambda: rig.adapter.status(job).message == "QOSMaxGRESPerUser")


def test_cards_with_no_type_are_never_slices(connect):
    rig = connect(account="lab")
    work = rig.stage.long_running(Work())
    first, second = (rig.create(launch(rig, work, gres="gpu:2")) for _ in range(2))
    rig.wait_for(first, AttemptState.RUNNING)
    eventually(lambda: rig.adapter.status(second).message == "Resources")
    assert rig.stage.slurm.job(first.id)["NodeList"] == "n2"


def test_jobs_run_on_the_nodes_of_the_constraint_and_in_the_reservation(connect, slurm):
    work = Work(command='echo "$SLURMD_NODENAME $SLURM_JOB_RESERVATION"')
    rig = connect(account="lab", constraint="new")
    job = rig.create(launch(rig, work))
    assert (ending(rig, job).state, log(rig, job)) == ("succeeded", "n2 \n")

    rig = connect(account="lab", reservation="course")
    with pytest.raises(Rejected, match="Check the platform's reservation"):
        rig.create(launch(rig, work))
    terms = ("StartTime=now", "Duration=5", "Nodes=n2", "Accounts=lab", "Flags=IGNORE_JOBS")
    slurm.run("scontrol", "create", "ReservationName=course", *terms)
    job = rig.create(launch(rig, work))
    assert (ending(rig, job).state, log(rig, job)) == ("succeeded", "n2 course\n")
    slurm.run("scontrol", "delete", "ReservationName=course")


def test_jobs_start_and_are_followed_while_slurmdbd_is_down(connect, slurm):
    rig = connect(account="lab")
    offers = rig.adapter.specs().offers
    with slurm.without("slurmdbd"):
        assert rig.adapter.specs().offers == offers
        job = rig.running()
        assert [each.state for each in rig.adapter.statuses([job])] == ["running"]
