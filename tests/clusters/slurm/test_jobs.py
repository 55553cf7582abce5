from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
import requests

from pcm.platforms import AttemptState, NoSuchJob, PlatformError, QueueRejected, Rejected, Work
from tests.clusters.slurm.daemons import USER
from tests.clusters.slurm.jobs import ending, launch_on, log
from tests.support.scripted_server import ScriptedServer, reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

GIB = 2**30


def test_each_partition_offers_no_cards_and_each_count_of_them(connect):
    offers = connect().adapter.specs().offers
    assert [(each.queue, each.card, each.cards, each.max_nodes) for each in offers] == [
        (queue, card, cards, nodes)
        for queue, nodes in (("main", 2), ("short", 1))
        for card, cards in ((None, 0), ("A100", 1), ("A100", 2))
    ]
    assert {(each.cpu, each.memory_bytes) for each in offers} == {(8, 4 * GIB)}
    assert {each.queue for each in connect(partition="short").adapter.specs().offers} == {"short"}


def test_a_job_takes_only_what_it_asks_for_and_the_load_shows_it(rig, slurm):
    work = Work(cpu=1.5, memory_bytes=GIB, max_runtime=timedelta(minutes=5))
    job = rig.create(launch_on(rig, rig.stage.long_running(work), cards=1))
    rig.wait_for(job, AttemptState.RUNNING)

    record = slurm.job(job.id)
    fields = ("NumCPUs", "MinMemoryNode", "TresPerNode", "TimeLimit", "Requeue")
    gres = "gres/gpu:a100:1" if slurm.is_modern else "gres:gpu:a100:1"
    assert [record[field] for field in fields] == ["2", "1G", gres, "00:06:00", "0"]
    load = [each for each in rig.adapter.load() if each.queue == "main"]
    assert {each.resource: (each.used, each.capacity) for each in load} == {
        "cpu": (2, 16),
        "A100": (1, 4),
    }


def test_a_job_that_waits_for_cards_says_why_and_can_be_stopped_unstarted(rig):
    # Its max_runtime is beyond the partition's limit, which must not be what keeps it waiting.
    work = rig.stage.long_running(Work(max_runtime=timedelta(hours=1)))
    first, second = (rig.create(launch_on(rig, work, cards=2, queue="short")) for _ in range(2))
    rig.wait_for(first, AttemptState.RUNNING)
    eventually(lambda: rig.poll([second])[second.id].message == "Resources")

    last = rig.stop(second)

    assert (last.state, last.started_at, last.exit_code) == (AttemptState.STOPPED, None, None)
    assert log(rig, second) == ""


def test_exit_codes_and_signals_are_reported(rig):
    works = (Work(command="exit 3"), Work(command="kill -9 $$"), Work(command="true", code="gone"))
    jobs = [rig.create(rig.launch(work)) for work in works]
    assert [(end.state, end.exit_code, end.message) for end in (ending(rig, j) for j in jobs)] == [
        (AttemptState.FAILED, 3, None),
        (AttemptState.FAILED, None, "killed by signal 9"),
        (AttemptState.FAILED, 1, None),
    ]
    assert "gone: No such file or directory" in log(rig, jobs[2])


def test_an_exit_code_above_128_is_told_apart_from_a_signal(rig):
    expected = {
        "exit 137": (137, None),
        "exit 143": (143, None),
        "sh -c 'kill -9 $$' && echo never": (137, None),
        "kill $$": (None, "killed by signal 15"),
        "kill -USR1 $$": (None, "killed by signal 10"),
    }
    jobs = {command: rig.create(rig.launch(Work(command=command))) for command in expected}
    ends = {command: ending(rig, job) for command, job in jobs.items()}
    assert {command: (end.exit_code, end.message) for command, end in ends.items()} == expected


def test_a_job_of_two_nodes_runs_once_on_each_and_fails_if_either_does(rig):
    command = 'printf "%s\\n" "$SLURMD_NODENAME $CUDA_VISIBLE_DEVICES $V"'
    work = Work(command=command, env=(("V", "a,b '😀' $HOME"),), nodes=2)
    good = rig.create(launch_on(rig, work, cards=2))
    bad = rig.create(rig.launch(Work(command='[ "$SLURM_NODEID" = 0 ]', nodes=2)))

    assert ending(rig, good).state == AttemptState.SUCCEEDED
    assert sorted(log(rig, good).splitlines()) == [f"n{n} 0,1 a,b '😀' $HOME" for n in (1, 2)]
    assert ending(rig, bad).state == AttemptState.FAILED


def test_setup_runs_first_and_the_job_has_a_home_and_its_paths(connect):
    rig = connect(setup="export A=1\nexport B=2 # why not")
    command = 'echo $A$B $USER; echo "$HOME" "$PCM_DATASET" "$PWD"'
    job = rig.create(rig.launch(Work(command=command, datasets=("my data",))))
    ending(rig, job)
    folder = rig.stage.folder
    assert (
        log(rig, job) == f"12 {USER}\n{Path(f'~{USER}').expanduser()} {folder}/my data {folder}\n"
    )


def test_the_failed_record_of_a_refused_submit_is_not_a_job(rig, slurm):
    launch = rig.launch(Work(command="true", memory_bytes=99 * GIB))
    with pytest.raises(Rejected, match="node configuration is not available"):
        rig.create(launch)
    assert list(slurm.jobs(launch.name).values()) == ["FAILED"]
    assert not rig.adapter.find(rig.name_of(launch))


@pytest.fixture
def partition(slurm):
    """Gives a function that changes the partition `limited`, which starts with no limits."""
    slurm.run("scontrol", "create", "PartitionName=limited", "Nodes=n1,n2")
    yield lambda setting: slurm.run("scontrol", "update", "PartitionName=limited", setting)
    slurm.cancel_all()
    slurm.run("scontrol", "delete", "PartitionName=limited")


@pytest.mark.parametrize(
    ("limit", "asked"),
    [
        ("MaxTime=5", {"max_runtime": timedelta(hours=1)}),
        ("MaxMemPerNode=1024", {"memory_bytes": 2 * GIB}),
        ("MaxNodes=1", {"nodes": 2}),
        ("MinNodes=2", {}),
    ],
)
def test_a_job_that_slurm_queues_but_will_never_start_is_refused(
    rig, slurm, partition, limit, asked
):
    launch = launch_on(rig, Work(command="true", **asked), queue="limited")
    partition(limit)
    with pytest.raises(QueueRejected, match="limited would never start this job"):
        rig.create(launch)
    assert list(slurm.jobs(launch.name).values()) == ["CANCELLED"]
    assert not rig.adapter.find(rig.name_of(launch))


def test_a_job_that_could_not_be_cancelled_is_followed_and_names_the_remedy(connect, partition):
    partition("MinNodes=2")
    slurm = connect().stage.slurm
    with ScriptedServer() as gateway:

        def refuse_cancels(got):
            if got.method == "DELETE":
                return reply(b"", 502)
            url = slurm.url + got.path
            answer = requests.request(
                got.method, url, headers=got.headers, data=got.body, timeout=30
            )
            return reply(answer.content, answer.status_code)

        gateway.answer = refuse_cancels
        rig = connect(url=gateway.url)
        job = rig.create(launch_on(rig, Work(command="true"), queue="limited"))
        assert slurm.jobs(job.name) == {job.id: "PENDING"}
        assert "Submit the job again" in rig.adapter.status(job).message


def test_a_job_waits_for_a_partition_that_is_down(rig, partition):
    launch = launch_on(rig, Work(command="true"), queue="limited")
    partition("State=DOWN")
    job = rig.create(launch)
    partition("State=UP")
    assert ending(rig, job).state == AttemptState.SUCCEEDED


def test_a_held_job_says_how_to_release_it(rig, slurm):
    work = rig.stage.long_running(Work())
    _, job = (rig.create(launch_on(rig, work, cards=2, queue="short")) for _ in range(2))
    slurm.run("scontrol", "uhold", job.id)
    assert f"scontrol release {job.id}" in rig.adapter.status(job).message


def test_a_spec_has_its_partitions_time_limit_and_the_size_that_a_job_gets(rig, slurm):
    offers = {each.queue: each for each in rig.adapter.specs().offers}
    assert [(x.max_runtime, x.default_cpu, x.default_memory_bytes) for x in offers.values()] == [
        (None, 1, None),
        (timedelta(minutes=10), 1, 200 * 2**20),
    ]
    job = rig.create(launch_on(rig, rig.stage.long_running(Work()), queue="short"))
    rig.wait_for(job, AttemptState.RUNNING)
    assert (slurm.job(job.id)["NumCPUs"], slurm.job(job.id)["MinMemoryCPU"]) == ("1", "200M")


def test_other_peoples_text_in_gbk_spoils_no_listing(rig, slurm):
    text = "训练乗".encode("gbk") + b"\x01"
    words = (b"--job-name=" + text, b"--comment=" + text, "--chdir=/tmp", "--output=/dev/null")
    slurm.run("sbatch", "--hold", *words, "--wrap=true")
    slurm.run("scontrol", "update", "NodeName=n2", b"Comment=" + text)
    job = rig.running()

    for listed in (rig.adapter.find(job), rig.adapter.statuses([job]), rig.adapter.active()):
        assert [each.id for each in listed] == [job.id]
    assert [each.id for each in rig.adapter.history(job.sent_at)] == [job.id]
    assert not rig.adapter.specs().set_aside


def test_a_renamed_job_is_still_found_by_its_mark(rig, slurm):
    job = rig.create()
    slurm.run("scontrol", "update", f"JobId={job.id}", "JobName=renamed")
    assert [(each.id, each.name) for each in rig.adapter.find(job)] == [(job.id, job.name)]


def test_an_id_that_now_belongs_to_another_job_is_neither_read_nor_stopped(rig):
    other = rig.running()
    job = replace(other, name=rig.launch().name)
    rig.adapter.stop(job)
    with pytest.raises(NoSuchJob):
        rig.adapter.status(job)
    assert not rig.adapter.statuses([job])
    assert rig.adapter.status(other).state == AttemptState.RUNNING


def test_a_worker_that_cannot_see_the_log_says_where_it_is(rig):
    job = rig.running()
    unseen = replace(job, scope={"work_dir": str(rig.stage.folder / "not mounted")})
    where = f"not mounted/{job.name}-{job.id}.log"
    with pytest.raises(PlatformError, match=where):
        rig.adapter.logs(unseen, None)

    rig.stop(job)

    page = rig.adapter.logs(unseen, None)
    assert where in page.data.decode()
    assert rig.adapter.logs(unseen, page.cursor).data == b""
