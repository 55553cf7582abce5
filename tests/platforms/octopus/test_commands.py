"""Runs the commands that the emulator builds, as a container would."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from pcm.platforms import AttemptState, Kind, Work

WORK = Work(image="img1")
PRINT_NODES = "echo $PCM_NUM_NODES $PCM_NODE_RANK $PCM_MASTER_ADDR $PCM_MASTER_PORT"

with_and_without_an_algorithm = pytest.mark.parametrize("code", [None, "algo-7f3a:V1"])


@pytest.fixture
def output(rig, tmp_path):
    def output(replica=0, **fields):
        job = rig.emulator.job(rig.create(rig.launch(replace(WORK, **fields))).id)
        variables = job.env
        if job.kind == "train":
            variables = rig.emulator.replica_environment(job.id, replica=replica)
        # As in a container, `sh` itself is sought on the job's PATH.
        done = subprocess.run(
            ["sh", "-c", job.command],
            env={"PATH": os.environ["PATH"], **variables},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.replace(job.id, "ID")

    return output


@with_and_without_an_algorithm
@pytest.mark.parametrize("shell", [None, "bash"])
@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("# first\necho one\necho two  # last", "one\ntwo\n"),
        ("cat <<'END'\n$$ $(A) $$$(A)\nEND", "$$ $(A) $$$(A)\n"),
        ('[ "$$" -gt 0 ] && echo "$(echo $A)"', "a\n"),
    ],
)
def test_a_command_arrives_intact(output, code, shell, command, printed):
    assert output(code=code, shell=shell, command=command, env=(("A", "a"),)) == printed


@with_and_without_an_algorithm
@pytest.mark.parametrize("command", ["printf '%s\\n'  # baseline", "printf '%s\\n' \"$@\" | cat"])
def test_params_arrive_intact(output, code, command):
    params = (("pay", "$$5 $(PCM_OUTPUT)"), ("tag", "a 'b'"))
    printed = output(code=code, command=command, params=params)
    assert printed == "--pay=$$5 $(PCM_OUTPUT)\n--tag=a 'b'\n"


@pytest.mark.parametrize("kind", [Kind.TRAIN, Kind.NOTEBOOK])
def test_variables_arrive_intact(output, kind):
    env = (("KEY", "pa$$word$(PCM_JOB_ID)"),)
    assert output(kind=kind, command='echo "$KEY"', env=env) == "pa$$word$(PCM_JOB_ID)\n"


@pytest.mark.parametrize("kind", [Kind.TRAIN, Kind.NOTEBOOK])
def test_shell_bash_runs_the_command_in_bash_whatever_the_jobs_path(output, kind):
    command = 'words=(a b); echo "${words[1]} $PATH"'
    env = (("PATH", "${PATH}"),)
    assert output(kind=kind, shell="bash", command=command, env=env) == "b ${PATH}\n"


def test_a_script_is_run_by_the_python_on_the_jobs_path(output, tmp_path):
    (tmp_path / "python").symlink_to(sys.executable)
    (tmp_path / "train.py").write_text("print('trained')")
    assert output(script="train.py", env=(("PATH", str(tmp_path)),)) == "trained\n"


def test_a_script_takes_the_shells_place_so_that_a_stop_signals_it(output, tmp_path):
    (tmp_path / "python").symlink_to(sys.executable)
    (tmp_path / "train.py").write_text("import os; print(os.getppid())")
    assert output(script="train.py", env=(("PATH", str(tmp_path)),)) == f"{os.getpid()}\n"


@pytest.mark.parametrize("kind", [Kind.TRAIN, Kind.NOTEBOOK])
def test_one_node_is_its_own_master(output, kind):
    assert re.fullmatch(r"1 0 127\.0\.0\.1 2\d{4}\n", output(kind=kind, command=PRINT_NODES))


@pytest.mark.parametrize("replica", [0, 2])
def test_each_of_several_nodes_knows_its_rank_and_the_master(output, replica):
    printed = output(replica, command=PRINT_NODES, nodes=3)
    assert re.fullmatch(rf"3 {replica} ID-task0-0\.ID 2\d{{4}}\n", printed)


def test_a_jobs_own_variables_win_over_the_nodes(output):
    env = (("PCM_MASTER_ADDR", "head"), ("PCM_MASTER_PORT", "1234"))
    assert output(1, command=PRINT_NODES, nodes=2, env=env) == "2 1 head 1234\n"


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_failed_pod_fails_the_job_instead_of_running_it_again(rig, nodes):
    job = rig.create(rig.launch(replace(WORK, command="false", nodes=nodes)))
    rig.stage.start(job)
    rig.emulator.fail_pod(job.id)
    assert rig.adapter.status(job).state == AttemptState.FAILED
