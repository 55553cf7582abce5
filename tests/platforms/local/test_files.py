"""Staging and collecting on `local`, with real jobs."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pcm.platforms import Folder, Inbound, PlatformError, Rejected
from tests.support.folder_contents import contents, files
from tests.support.local import PREFIX, ps
from tests.support.waiting import eventually


def staged(host, command, inbound, run=0, **work):
    launch = host.launch(
        command, workdir=bool(inbound.workdir), inputs=tuple(inbound.inputs), **work
    )
    launch = replace(launch, run=run, run_name=f"{PREFIX}run{run}", folder="/the/laptop")
    return replace(launch, staged=host.adapter.stage(launch, inbound))


def collected(host, launch, folder=Folder.OUTPUT):
    return contents(host.adapter.collect(host.job(launch.name), launch, folder))


def run(host, command, job_id="k3f1c0de5a7b", **work):
    launch = host.launch(command, **work)
    launch = replace(launch, job_id=job_id, name=f"{PREFIX}{job_id}{launch.name[-4:]}")
    return launch, host.send(launch)


def outputs_of(host, command, **work):
    launch, job = run(host, command, **work)
    host.output(job)
    return collected(host, launch)


def test_a_job_runs_in_its_workdir_with_its_inputs_and_its_outputs_come_back(host):
    inbound = Inbound(
        workdir=files({"bin/train*": '#!/bin/sh\ncat "$PCM_DATASET" "$1"/w', "data/x": "points "}),
        inputs={"weights": files({"w": "weights"})},
    )
    command = 'bin/train "$PCM_INPUT_WEIGHTS" > "${PCM_OUTPUT:?}/model"'
    launch = staged(host, command, inbound, datasets=("data/x",))

    assert host.end(host.send(launch)).has_outputs
    assert collected(host, launch) == {"model": "points weights"}


def test_a_job_that_writes_nothing_has_no_outputs(host):
    launch, job = run(host, 'touch "${PCM_CHECKPOINT:?}/epoch"')

    assert not host.end(job).has_outputs
    assert collected(host, launch) == {}


def test_a_replica_finds_its_checkpoint_again_and_no_other_replica_does(host):
    command = 'echo "$PCM_ATTEMPT" >> "${PCM_CHECKPOINT:?}/runs"'
    launches = [
        replace(host.launch(command), replica=replica, run=run)
        for replica, run in [(0, 0), (1, 0), (0, 1)]
    ]
    for launch in launches:
        host.output(host.send(launch))

    assert collected(host, launches[2], Folder.CHECKPOINT) == {"runs": "0\n1\n"}
    assert collected(host, launches[1], Folder.CHECKPOINT) == {"runs": "0\n"}


@pytest.mark.parametrize(
    ("work", "words"),
    [
        ({"datasets": ("data",)}, "dataset: there is no data in the workdir that was sent"),
        ({"output": "a/../../out"}, "output: a/../../out is outside the workdir"),
        ({"script": "absent.py"}, "no script absent.py in the workdir that was sent"),
    ],
)
def test_a_relative_path_must_be_in_the_workdir(host, work, words):
    launch = staged(host, None if "script" in work else "true", Inbound(workdir=files({})), **work)
    with pytest.raises(Rejected, match=words):
        host.adapter.create(launch)


def test_an_output_in_the_workdir_has_only_new_files_and_outlasts_the_rest(host):
    inbound = Inbound(workdir=files({"results/old": "sent", "train.py": ""}))
    launch = staged(host, 'echo new > "${PCM_OUTPUT:?}/new"', inbound, output="results")
    host.output(host.send(launch))
    host.adapter.discard(replace(launch, name=""))

    assert collected(host, launch) == {"new": "new\n"}
    assert not list(host.home.rglob("train.py"))


def test_a_named_output_gives_each_of_two_runs_its_own_files(host):
    first, job = run(host, "cd results; echo 1 | tee model one", "first", output="results")
    assert not host.end(job).has_outputs
    assert collected(host, first) == {"model": "1\n", "one": "1\n"}

    second = outputs_of(host, "echo 2 > results/model", job_id="second", output="results")

    assert second == {"model": "2\n"}
    assert collected(host, first) == {
        "one": "1\n",
        "1 file": ("skipped", "changed after the job ended"),
    }


def test_a_named_output_is_still_empty_when_the_command_starts(host):
    assert host.output(host.start('ls -A "$PCM_OUTPUT"', output="results")) == ""


def test_the_projects_own_folder_gives_only_what_the_job_wrote(host):
    (host.folder / ".env").write_text("TOKEN=hunter2")
    (host.folder / "old").write_text("old")

    assert outputs_of(host, "cp -p old copy", output=".") == {"copy": "old"}


def test_a_named_output_may_be_a_link_that_the_user_made(host, tmp_path):
    (tmp_path / "scratch").mkdir()
    (host.folder / "results").symlink_to(tmp_path / "scratch")

    assert outputs_of(host, "echo 1 > results/model", output="results") == {"model": "1\n"}


@pytest.mark.parametrize("output", ["..", "../state", "../state/jobs/another/output", "link"])
def test_nothing_is_collected_from_pcms_own_folders(host, output):
    (host.folder / "link").symlink_to(host.home)
    host.adapter.probe()

    with pytest.raises(Rejected, match=r"is not collected: .* where PCM keeps its own files"):
        outputs_of(host, 'touch "${PCM_OUTPUT:?}/new"', output=output)


@pytest.mark.parametrize("other_output", ["results", ".", "results/lr=1"])
def test_a_folder_that_two_jobs_use_at_once_is_refused_to_both(host, other_output):
    wait = "echo; until [ -e done ]; do sleep 0.05; done"
    other, waiting = run(host, wait, "other", output=other_output)
    eventually(lambda: host.log(waiting))
    launch, job = run(host, "touch results/model done", output="results")
    host.output(job), host.output(waiting)

    for each in (launch, other):
        with pytest.raises(Rejected, match="another job used that folder"):
            collected(host, each)


def test_jobs_that_run_at_once_may_use_folders_side_by_side(host):
    _, waiting = run(host, "echo; sleep 120", "other", output="results/1")
    eventually(lambda: host.log(waiting))

    assert outputs_of(host, "echo 2 > results/2/model", output="results/2") == {"model": "2\n"}


def test_a_stopped_job_keeps_what_it_saved_on_the_way_out(host):
    host.adapter = host.connect(stop_grace="1m")
    command = "trap 'echo saved > results/model; exit' TERM; echo; while :; do sleep 0.1; done"
    launch, job = run(host, command, output="results")
    eventually(lambda: host.log(job))
    host.adapter.stop(job)

    assert host.end(job).state == "stopped"
    assert collected(host, launch) == {"model": "saved\n"}


def test_a_deleted_job_is_not_taken_for_one_without_outputs(host):
    launch, job = run(host, 'touch "${PCM_OUTPUT:?}/model"')
    host.output(job)
    shutil.rmtree(host.home / "jobs" / job.id)

    with pytest.raises(Rejected, match="has been deleted"):
        collected(host, launch)


def test_a_worker_on_another_host_collects_nothing(host):
    launch = host.launch("true")
    job = replace(host.job(launch.name), scope={"host": "elsewhere"})

    with pytest.raises(PlatformError, match="belongs to the host elsewhere"):
        host.adapter.collect(job, launch, Folder.OUTPUT)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_secret_reaches_the_job_and_no_file_or_command_line(host):
    launch = host.launch("echo $$ $PPID ${#TOKEN}; sleep 120", secrets=("TOKEN",))
    shell, supervisor, length = host.pids(host.send(replace(launch, secrets={"TOKEN": "hunter2"})))

    assert length == len("hunter2")
    assert b"hunter2" not in Path(f"/proc/{supervisor}/environ").read_bytes()
    assert "hunter2" not in ps(shell, "args") + ps(supervisor, "args")
    assert not [x for x in host.home.rglob("*") if x.is_file() and b"hunter2" in x.read_bytes()]
