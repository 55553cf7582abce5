"""A job's working folder, inputs, outputs and checkpoint, which move through helper pods."""

import os
import random
import time
from dataclasses import replace

import pytest

from pcm.domain.transfers.outputs import Folder
from pcm.platforms import AttemptState, Rejected
from tests.clusters.kubelet import images
from tests.clusters.kubelet.jobs import TRAINER, ended
from tests.clusters.kubelet.runs import (
    await_no_helpers,
    collected,
    launch_of,
    next_run,
    staged,
)
from tests.support.folder_contents import files
from tests.support.staged_runs import when_ready
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

LINK = ("skipped", "is a link or a special file")
# It uses only what is built into the shell.
BARE_SCRIPT = """#!/bin/sh -e
read -r word < "$PCM_INPUT_WEIGHTS/deep/word"
read -r prepared < prepared
[ -d empty ]
if (: > "$PCM_INPUT_WEIGHTS/new"); then exit 9; fi
echo "$word $prepared $PCM_ATTEMPT" > "$PCM_OUTPUT/result"
echo 1 > "$PCM_CHECKPOINT/epoch"
"""


@pytest.fixture
def volume(stage):
    return stage.claim("work")


@pytest.fixture
def rig(connect, volume):
    return connect(work_claim="work")


def test_a_round_trip_at_a_strict_site_needs_only_a_shell_in_the_jobs_image(connect, stage, volume):
    stage.label_namespace({"pod-security.kubernetes.io/enforce": "restricted"})
    stage.add("ResourceQuota", "site", hard={"limits.cpu": "4", "limits.memory": "2Gi"})
    stage.add(
        "LimitRange", "site", limits=[{"type": "Container", "maxLimitRequestRatio": {"cpu": "1"}}]
    )
    main = {"name": "main", "securityContext": {"readOnlyRootFilesystem": True}}
    patch = {"spec": {"securityContext": {"runAsUser": 5021}, "containers": [main]}}
    rig = connect(work_claim="work", security="restricted", limits=True, pod_patch=patch)
    fields = {"workdir": True, "inputs": ("weights",), "setup": "echo yes > prepared"}
    launch = staged(
        rig,
        launch_of(rig, "./train.sh", images.ONLY_SH, **fields),
        workdir=files({"train.sh*": BARE_SCRIPT, "empty/": ""}),
        inputs={"weights": files({"deep/word": "hello\n"})},
    )

    seen = ended(rig, job := rig.create(launch))

    assert (seen.state, seen.message, seen.has_outputs) == (AttemptState.SUCCEEDED, None, True)
    when_ready(lambda: rig.adapter.discard(replace(launch, name="")))
    assert not list(volume.rglob("train.sh")) + list(volume.rglob("word"))
    assert collected(rig, job, launch) == {"result": "hello yes 0\n"}
    assert collected(rig, job, launch, Folder.CHECKPOINT) == {"epoch": "1\n"}
    await_no_helpers(stage)


def test_odd_names_and_many_or_large_files_come_back_the_same_and_links_are_not_followed(rig):
    sent = {
        **{f"many/{'long' * 30}-{number}": str(number) for number in range(1500)},
        **dict.fromkeys(["-rf", "a b/$(x) *'", "数据/词", ".hidden", "nothing"], ""),
        "model.bin": random.Random(1).randbytes(12 * 2**20 + 1).hex(),
        "run.sh*": "true",
        "empty/": "",
    }
    command = """set -e; cp -a . /output; cd /output
        ln model.bin best.bin; ln -s /etc/hostname file; ln -s / folder; mkfifo pipe"""
    launch = staged(rig, launch_of(rig, command, workdir=True), workdir=files(sent))
    assert ended(rig, job := rig.create(launch)).state == AttemptState.SUCCEEDED

    links = dict.fromkeys(["file", "folder", "pipe"], LINK)
    assert collected(rig, job, launch) == sent | links | {"best.bin": sent["model.bin"]}


def test_a_retry_finds_its_checkpoint_without_a_helper_and_another_replica_does_not(rig, stage):
    command = """echo $PCM_ATTEMPT >> $PCM_CHECKPOINT/runs
        cp $PCM_CHECKPOINT/runs $PCM_OUTPUT/after-$PCM_ATTEMPT; exit $((1 - PCM_ATTEMPT))"""
    first = launch_of(rig, command)
    seen = ended(rig, rig.create(first))
    assert (seen.state, seen.exit_code, seen.has_outputs) == (AttemptState.FAILED, 1, True)
    other = replace(launch_of(rig, "[ ! -e $PCM_CHECKPOINT/runs ]"), job_id=first.job_id, replica=1)
    seen = ended(rig, rig.create(other))
    assert (seen.state, seen.has_outputs) == (AttemptState.SUCCEEDED, False)
    assert ended(rig, retried := rig.create(next_run(first))).state == AttemptState.SUCCEEDED
    assert len(stage.listed("jobs")) == 3
    assert collected(rig, retried, next_run(first)) == {"after-1": "0\n1\n"}


def test_a_checkpoint_from_elsewhere_replaces_the_old_one_and_only_once(connect, volume):
    rig = connect(work_claim="work", security="restricted")
    first = launch_of(rig, "cd /checkpoint; mkdir old; touch old/x; chmod 0 old")
    ended(rig, rig.create(first))
    second = next_run(first, command="echo 6 >> /checkpoint/sub/epoch")
    brought = files({"sub/epoch": "5\n"})

    second = staged(rig, second, checkpoint=brought)
    assert ended(rig, job := rig.create(second)).state == AttemptState.SUCCEEDED
    assert staged(rig, second, checkpoint=brought) == second

    assert collected(rig, job, second, Folder.CHECKPOINT) == {"sub/epoch": "5\n6\n"}


def test_a_job_may_write_to_its_working_folder_as_another_user_than_the_helper(rig, stage):
    launch = launch_of(rig, "echo >> src/train.py && touch new", workdir=True)
    launch = staged(rig, launch, workdir=files({"src/train.py": ""}))
    stage.mutate([{"op": "add", "path": "/spec/securityContext/runAsUser", "value": 5021}])
    assert ended(rig, rig.create(launch)).state == AttemptState.SUCCEEDED


@pytest.mark.parametrize("how", ["stopped", "evicted"])
@pytest.mark.parametrize("output", [None, "work-2/out"])
def test_what_a_job_saves_as_it_is_ended_is_collected(rig, stage, volume, how, output):
    folder = stage.claim("work-2") if output else volume
    launch = launch_of(rig, "sh train.sh", workdir=True, output=output)
    launch = staged(rig, launch, workdir=files({"train.sh": TRAINER}))
    job = rig.create(launch)
    eventually(lambda: list(folder.rglob("ready")))
    rig.wait_for(job, AttemptState.RUNNING)

    if how == "stopped":
        rig.stop(job)
    else:
        stage.evict(job)
        eventually(lambda: not stage.pods(job))
        assert "evicted" in ended(rig, job).message

    assert collected(rig, job, launch) == {"ready": "\n", "checkpoint": "saved\n"}


@pytest.mark.parametrize("image", [images.BUSYBOX, images.BASH_AS_SH])
def test_other_shells_also_report_outputs_and_keep_the_exit_code(rig, image):
    seen = ended(rig, rig.create(launch_of(rig, ": > /output/model; exit 7", image)))
    assert (seen.exit_code, seen.message, seen.has_outputs) == (7, None, True)


def test_the_nodes_of_a_job_share_its_folders(rig):
    command = "cp word $PCM_OUTPUT/rank-$PCM_NODE_RANK"
    launch = launch_of(rig, command, workdir=True, nodes=2)
    launch = staged(rig, launch, workdir=files({"word": "hello"}))
    seen = ended(rig, job := replace(rig.create(launch), nodes=2))
    assert (seen.state, seen.has_outputs) == (AttemptState.SUCCEEDED, True)
    assert collected(rig, job, launch) == {"rank-0": "hello", "rank-1": "hello"}


def test_of_a_named_output_only_what_was_written_during_the_run_is_handed_over(connect, stage):
    rig, folder = connect(security="restricted"), stage.claim("shared")

    def add(name, seconds_from_now):
        (folder / name).write_text("someone else's")
        (folder / name).chmod(0o666)
        os.utime(folder / name, (time.time() + seconds_from_now,) * 2)

    add("earlier", -60)
    add("rewritten", -60)
    (folder / "lost+found").mkdir(mode=0o700)
    launch = launch_of(rig, "echo 1 > /output/new; echo 2 > /output/rewritten", output="shared")
    seen = ended(rig, job := rig.create(launch))
    add("later", 60)

    assert not seen.has_outputs
    assert collected(rig, job, launch) == {"new": "1\n", "rewritten": "2\n"}
    route = f"/apis/batch/v1/namespaces/{stage.namespace}/jobs/{job.name}"
    stage.node.call("DELETE", route, propagationPolicy="Background")
    with pytest.raises(Rejected, match="cannot tell which files"):
        collected(rig, job, launch)


def test_a_job_that_never_started_has_nothing_in_its_named_output(connect, stage):
    rig, folder = connect(), stage.claim("shared")
    launch = launch_of(rig, output="shared", memory_bytes=2**50)
    job = rig.create(launch)
    (folder / "theirs").touch()
    rig.stop(job)
    assert collected(rig, job, launch) == {}
