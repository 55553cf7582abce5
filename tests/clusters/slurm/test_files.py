"""Files to and from jobs, which run as another user than the worker where the tests are root."""

import os
import pwd
import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from pcm.platforms import Folder, NotSetUp, Rejected
from tests.clusters.slurm.daemons import USER
from tests.clusters.slurm.stage import WORKS, staged
from tests.support.contract import Rig, Subject
from tests.support.staged_runs import Run
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

ACCOUNT = pwd.getpwnam("daemon" if os.geteuid() == 0 else USER)


@pytest.fixture
def stage(slurm):
    """The stage's folder stands for the cluster's file system, and belongs to the jobs' account."""
    folder = Path(tempfile.mkdtemp(prefix="pcm-test-", dir="/tmp"))
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        stage = stack.enter_context(staged(folder, slurm))
        for each in (folder, stage.work_dir):
            os.chown(each, ACCOUNT.pw_uid, -1)
        yield stage


@pytest.fixture
def connect(stage):
    subject = Subject(stage=staged, works=WORKS, features=frozenset({"tidy"}))
    login = {"username": ACCOUNT.pw_name, "token": stage.slurm.token(user=ACCOUNT.pw_name)}
    with ExitStack() as stack:
        yield lambda **more: stack.enter_context(closing(Rig(subject, stage, **login | more)))


def started(run):
    run.create()
    eventually(lambda: "ready" in run.log())
    return run


def test_the_jobs_account_can_change_all_that_was_staged(rig):
    command = """
        set -e
        bin/train; echo more >> bin/train; touch beside empty/new "${PCM_INPUT_W:?}/new"
        echo 2 >> "${PCM_CHECKPOINT:?}/deep/epoch"; id -un > "${PCM_OUTPUT:?}/user"
        cat built "$PCM_INPUT_W/w" "$PCM_DATASET" > "${PCM_OUTPUT:?}/read"
    """
    run = Run(
        rig,
        command,
        setup="printf a > built",
        workdir={"bin/train*": "#!/bin/sh\n", "empty/": "", "data": "c"},
        inputs={"w": {"w": "b"}},
        checkpoint={"deep/epoch": "1\n"},
        datasets=("data",),
    ).to_end()

    assert run.ending.has_outputs
    assert run.collect() == {"read": "abc", "user": f"{ACCOUNT.pw_name}\n"}
    assert run.collect(Folder.CHECKPOINT) == {"deep/epoch": "1\n2\n"}
    run.discard()
    assert not (rig.stage.work_dir / run.launch.run_name).exists()


def test_every_node_has_the_same_folders_and_the_secret(rig):
    command = (
        'echo "$(cat a "$PCM_INPUT_W/w") $TOKEN" | '
        'tee "${PCM_OUTPUT:?}/$PCM_NODE_RANK" "${PCM_CHECKPOINT:?}/$PCM_NODE_RANK"'
    )
    brings = {"workdir": {"a": "a"}, "inputs": {"w": {"w": "w"}}, "secrets": {"TOKEN": "t"}}

    run = Run(rig, command, nodes=2, output="results", **brings).to_end()

    assert run.collect() == run.collect(Folder.CHECKPOINT) == {"0": "aw t\n", "1": "aw t\n"}


@pytest.mark.parametrize("output", [None, "results"])
def test_a_stopped_job_keeps_what_it_saved_on_the_way_out(rig, output):
    # Slurm signals one process after another, so the shell must outlast a child's early end.
    command = """
        trap 'echo saved > "${PCM_OUTPUT:?}/model"; exit' TERM; echo ready
        for _ in {1..120}; do sleep 1; done
    """
    run = started(Run(rig, command, output=output))

    assert rig.stop(run.job).has_outputs == (output is None)
    assert run.collect() == {"model": "saved\n"}


def test_a_job_that_was_killed_outright_keeps_its_named_output(rig):
    command = 'echo 1 > results/model; kill -KILL "$PCM_SUPERVISOR_PID"; sleep 120'

    assert Run(rig, command, output="results").to_end("failed").collect() == {"model": "1\n"}


def test_a_named_output_gives_each_of_two_runs_its_own_files(rig):
    first = Run(rig, "ls -A results; cd results; touch one", output="results").to_end()
    second = Run(rig, "echo 2 > results/two", output="results").to_end()

    assert first.log() == ""
    assert first.collect() == {"one": "", "1 file": ("skipped", "changed after the job ended")}
    assert second.collect() == {"two": "2\n"}


def test_a_folder_that_two_jobs_use_at_once_is_refused(rig):
    waiting = started(Run(rig, "echo ready; sleep 120", output="results"))
    run = Run(rig, "touch results/model", output="results").to_end()

    with pytest.raises(Rejected, match="another job used that folder"):
        run.collect()
    # The mark is renewed while the job runs, and emptied at its end.
    (mark,) = eventually(lambda: list(rig.stage.work_dir.rglob(f"{waiting.job.name}.seen")))
    eventually(mark.read_text)
    rig.stop(waiting.job)
    assert mark.read_text() == ""


def test_another_jobs_folder_and_the_folder_of_all_jobs_are_refused(rig):
    victim = Run(rig, 'echo private > "${PCM_OUTPUT:?}/model"').to_end()
    (rig.stage.folder / "link").symlink_to(rig.stage.work_dir / victim.job.name / "output")
    runs = [Run(rig, "touch link/model", output=each).create() for each in ("link", ".")]

    for run in runs:
        with pytest.raises(Rejected, match="where PCM keeps other jobs' files"):
            run.wait().collect()


@pytest.mark.skipif(ACCOUNT.pw_name == USER, reason="only root can run jobs as another user")
def test_a_job_cannot_have_the_worker_read_a_file_for_it(rig):
    closed = rig.stage.folder / "closed"
    closed.mkdir(mode=0o755)
    for secret in (closed / "token", rig.stage.folder / "movable"):
        secret.write_text("hunter2")
        secret.chmod(0o600)
    tricks = 'ln -s "$PWD/closed/token" "${PCM_OUTPUT:?}/link"; mv movable "$PCM_OUTPUT"'
    own, named = Run(rig, tricks).to_end(), Run(rig, "true", output="closed").to_end()

    assert own.collect() == {
        "link": ("skipped", "is a link"),
        "movable": ("skipped", "belongs to another account"),
    }
    with pytest.raises(Rejected, match="the job could not write there"):
        named.collect()


def test_a_secret_is_in_neither_the_batch_script_nor_the_jobs_record(rig):
    run = started(Run(rig, "echo ready ${#TOKEN}; sleep 120", secrets={"TOKEN": "hunter2"}))
    slurm = rig.stage.slurm

    assert run.log() == "ready 7\n"
    assert "sleep 120" in (
        script := slurm.run("scontrol", "write", "batch_script", run.job.id, "-")
    )
    assert "hunter2" not in script + str(slurm.job(run.job.id))
    # The page about Slurm says where the controller keeps it.
    saved = (slurm.folder / "state").glob(f"hash.*/job.{run.job.id}/environment")
    assert b"TOKEN=hunter2" in next(saved).read_bytes()


def test_the_worker_may_have_work_dir_under_another_path(connect, stage, tmp_path):
    # The cluster's own path is a link too, as it often is.
    real = stage.work_dir.rename(stage.folder / "real")
    for path in (stage.work_dir, tmp_path / "mount"):
        path.symlink_to(real)
    rig = connect(mounts={str(stage.work_dir): str(tmp_path / "mount")})

    run = Run(rig, 'pwd; cp a "$PCM_OUTPUT"', workdir={"a": "sent"}, output="out").to_end()

    assert run.log().startswith(f"{stage.work_dir}/")
    assert (real / run.job.name / "output-path").read_text().startswith(f"{stage.work_dir}/")
    assert run.collect() == {"a": "sent"}


def test_a_worker_with_no_mount_runs_plain_jobs_and_names_the_remedy(connect, stage, tmp_path):
    rig = connect(mounts={str(stage.work_dir): str(tmp_path / "absent")})
    run = Run(rig, 'touch "${PCM_OUTPUT:?}/model" "${PCM_CHECKPOINT:?}/epoch"').to_end()

    assert not run.ending.has_outputs
    for call in (run.collect, Run(rig, "true", workdir={}).stage):
        with pytest.raises(NotSetUp, match=r"no folder .*absent; mount it on the worker"):
            call()


def test_a_project_that_the_cluster_cannot_read_resumes_and_comes_back(stage, build, tmp_path):
    (project := tmp_path / "laptop").mkdir(0o700)
    (project / "weights").write_text("sent\n")
    login = {"username": ACCOUNT.pw_name, "token": stage.slurm.token(user=ACCOUNT.pw_name)}
    pcm = build(hpc=stage.settings() | login)
    command = """
        echo "attempt $PCM_ATTEMPT" >> "${PCM_CHECKPOINT:?}/epochs"
        [ "$PCM_ATTEMPT" = 1 ] || kill -KILL $$
        cat copy "${PCM_CHECKPOINT:?}/epochs" > "${PCM_OUTPUT:?}/model"
    """
    fields = {"workdir": str(project), "setup": "cp weights copy", "retries": 1}
    job = pcm.submit(image=None, command=command, **fields)

    eventually(lambda: pcm.run_for(1) or pcm.state(job).final)
    pcm.answer(pcm.client.download, job, to=tmp_path / "to", pace=1)

    assert (tmp_path / "to/model").read_text() == "sent\nattempt 0\nattempt 1\n"
