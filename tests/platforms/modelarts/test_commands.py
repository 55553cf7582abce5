"""Runs the command that was sent, with stand-ins for the launchers in Huawei's images."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pcm.platforms import AttemptState, Rejected, Work

A100, NPU = "modelarts.example.1a100", "modelarts.example.1npu"
WORK = Work(image="a/b:1", code="/bucket/my code", script="train.py")
# This launcher does not quote its arguments, since it is not known whether the real one does.
RUNS_A_COMMAND = "export FROM_LAUNCHER=keys; $@"
PRINTS_ARGUMENTS = 'printf "%s\\n" "$@" "$PCM_NODE_RANK"'


def create(rig, work, flavor=A100):
    offer = next(each for each in rig.adapter.specs().offers if each.source_id == flavor)
    return rig.create(replace(rig.launch(work), offer=offer))


@pytest.fixture
def run(tmp_path):
    def run(rig, job, launcher=RUNS_A_COMMAND, **variables):
        record = rig.emulator.job(job.id)
        (tmp_path / "run_train.sh").write_text(launcher)
        (tmp_path / "my code").mkdir(exist_ok=True)
        command = record.command.replace("/home/work/run_train.sh", "run_train.sh")
        command = command.replace(f"/tmp/{job.name}", f"./{job.name}")
        env = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", **record.env, **variables}
        return subprocess.run(
            ["sh", "-c", command],
            env=env,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_on_ascend_the_launcher_gets_the_code_the_boot_file_and_a_log_path(connect, run):
    rig = connect("v1")
    job = create(rig, replace(WORK, params=(("tag", "a 'b'"),)), NPU)
    assert rig.adapter.status(job).state == AttemptState.PENDING
    assert run(rig, job, PRINTS_ARGUMENTS).stdout.splitlines() == [
        "s3://bucket/my code/",
        "my code/train.py",
        "/tmp/log/train.log",
        "--tag=a 'b'",
        "0",
    ]


def test_on_ascend_a_command_is_not_dropped_in_favour_of_the_script(connect):
    rig = connect("v1")
    with pytest.raises(Rejected, match="v1_run_train"):
        create(rig, replace(WORK, command="make"), NPU)
    assert rig.emulator.calls["create"] == 0


def test_a_setting_says_which_launcher_the_images_have(connect, run):
    rig = connect("v1", v1_run_train="boot_file")
    assert run(rig, create(rig, WORK), PRINTS_ARGUMENTS).stdout.startswith("s3://bucket/")


def test_the_rank_tables_place_is_told_to_the_platform(connect):
    rig = connect("v1")
    job = create(rig, replace(WORK, env=(("RANK_TABLE_FILE", "/user/config"), ("A", "1"))), NPU)
    assert rig.emulator.job(job.id).env == {"RANK_TABLE_FILE": "/user/config"}


def test_elsewhere_the_command_runs_under_the_launcher_whatever_env_holds(connect, run, tmp_path):
    rig = connect("v1", code_root=str(tmp_path))
    command = 'echo "$FROM_LAUNCHER  $PWD"  # a comment\nexit 7'
    done = run(rig, create(rig, replace(WORK, command=command, env=(("PATH", "${PATH}"),))))
    assert (done.stdout, done.returncode) == (f"keys  {tmp_path}/my code\n", 7)


@pytest.mark.parametrize("settings", [{}, {"v1_code_fetch": "false  # a comment"}])
def test_no_line_of_a_v1_command_runs_without_its_code(connect, run, tmp_path, settings):
    rig = connect("v1", code_root=str(tmp_path / "absent"), **settings)
    done = run(rig, create(rig, replace(WORK, command="echo a; echo b\necho c")))
    assert (done.stdout, done.returncode != 0) == ("", True)


def test_v1_is_given_the_code_and_data_that_it_requires(connect):
    rig = connect("v1", v1_placeholder="obs://b1/pcm/empty.py")
    sent = [rig.emulator.job(create(rig, work).id) for work in (WORK, replace(WORK, code=None))]
    keys = ("app_url", "boot_file_url", "data_url")
    assert [[each.request["config"][key] for key in keys] for each in sent] == [
        ["/bucket/my code/", "/bucket/my code/train.py", "/bucket/my code/"],
        ["/b1/pcm/", "/b1/pcm/empty.py", "/b1/pcm/"],
    ]
    assert not any("PCM_DATASET" in each.command for each in sent)


def test_a_v1_job_without_code_is_told_of_the_setting_that_it_needs(connect):
    rig = connect("v1", v1_placeholder=None)
    with pytest.raises(Rejected, match="v1_placeholder"):
        create(rig, replace(WORK, code=None))
    assert rig.emulator.calls["create"] == 0


@pytest.mark.parametrize(
    ("api", "code", "env"),
    [("v2", None, ()), ("v1", None, (("PATH", "/none"),)), ("v1", WORK.code, ())],
)
def test_a_command_runs_in_the_shell_that_it_names(connect, run, tmp_path, api, code, env):
    rig = connect(api, code_root=str(tmp_path))
    work = replace(WORK, code=code, command="words=(a b); echo ${words[1]}", shell="bash", env=env)
    assert run(rig, create(rig, work)).stdout == "b\n"


@pytest.mark.parametrize(
    ("api", "nodes", "preset", "expected"),
    [
        ("v2", 1, {}, ["1", "0", "127.0.0.1"]),
        ("v1", 1, {}, ["1", "0", "127.0.0.1"]),
        ("v2", 2, {"VC_TASK_INDEX": "1", "VC_WORKER_HOSTS": "w0.j,w1.j"}, ["2", "1", "w0.j"]),
        ("v1", 2, {"DLS_TASK_INDEX": "1", "BATCH_CUSTOM0_HOSTS": "c0.j:6666"}, ["2", "1", "c0.j"]),
    ],
)
def test_each_node_is_told_its_rank_and_the_master(connect, run, api, nodes, preset, expected):
    rig = connect(api)
    command = "python -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    job = create(rig, Work(image="a/b:1", command=command, nodes=nodes))
    variables = json.loads(run(rig, job, **preset).stdout)
    assert [variables[f"PCM_{n}"] for n in ("NUM_NODES", "NODE_RANK", "MASTER_ADDR")] == expected
    assert 1024 < int(variables["PCM_MASTER_PORT"]) < 32768


def test_env_overrides_a_node_variable(connect, run, api):
    rig = connect(api)
    env = (("PCM_MASTER_ADDR", "mine"), ("PCM_MASTER_PORT", "7"))
    work = Work(image="a/b:1", command="echo $PCM_MASTER_ADDR:$PCM_MASTER_PORT", nodes=2, env=env)
    assert run(rig, create(rig, work)).stdout == "mine:7\n"
