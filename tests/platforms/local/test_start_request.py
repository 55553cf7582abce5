import json
import os
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import ValidationError

from pcm.platforms import Rejected
from tests.support.local import ps


def test_a_script_gets_its_params_as_text(host):
    (host.folder / "my train.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    job = host.start(script="my train.py", params=(("lr", "1e-4"), ("tag", "$(id) '训练';")))
    assert json.loads(host.output(job)) == ["--lr=1e-4", "--tag=$(id) '训练';"]


def test_python_output_shows_while_the_job_runs(host):
    job = host.start("python -c 'import time; print(1); time.sleep(120)'")
    assert host.pids(job) == [1]


@pytest.mark.parametrize("code", ["src", "~/project/src", "{folder}/src"])
def test_code_is_the_working_folder(host, monkeypatch, code):
    monkeypatch.setenv("HOME", str(host.folder.parent))
    (host.folder / "src").mkdir()
    job = host.start("pwd", code=code.format(folder=host.folder))
    assert host.output(job) == f"{host.folder / 'src'}\n"


@pytest.mark.parametrize("folder", [None, "/no/such/folder"])
def test_a_job_from_elsewhere_gets_folders_of_its_own(host, folder):
    job = host.send(replace(host.launch('pwd; cd "$PCM_OUTPUT" && pwd'), folder=folder))
    state = host.home / "jobs" / job.id
    assert host.output(job).splitlines() == [str(state / "scratch"), str(state / "output")]


def test_paths_are_relative_to_the_job_file_and_not_to_the_code(host):
    (host.folder / "src").mkdir()
    (host.folder / "data").write_text("points ")
    (host.folder / "base").write_text("weights")
    line = 'cat "$PCM_DATASET" "$PCM_MODEL" > "${PCM_OUTPUT:?}/$PCM_JOB_ID"'
    host.output(host.start(line, code="src", datasets=("data",), models=("base",), output="a/b"))
    assert (host.folder / "a/b/k3f1c0de5a7b").read_text() == "points weights"


@pytest.mark.parametrize(
    ("work", "words"),
    [
        ({"command": "true", "code": "absent"}, "code: there is no folder .*absent"),
        ({"command": "true", "code": "~no-such-user/src"}, "unknown user"),
        ({"command": "true", "code": "x" * 5000}, "too long"),
        ({"script": "absent.py"}, "no script absent.py in .*project"),
        ({"command": "true", "datasets": ("absent",)}, "dataset: there is no .*absent"),
        ({"command": "true", "output": "/dev/null/out"}, "cannot use /dev/null/out"),
        ({"command": "echo \0"}, "NUL"),
        ({"command": "echo \ud800"}, "cannot encode"),
        ({"command": "true", "env": (("A=B", "c"),)}, "equals sign"),
        ({"command": "true", "env": (("BIG", "x" * 2**17),)}, "'BIG' is longer than"),
    ],
)
def test_a_job_that_cannot_start_is_rejected_and_leaves_nothing(host, work, words):
    launch = host.launch(**work)
    with pytest.raises(Rejected, match=words):
        host.adapter.create(launch)
    assert host.adapter.find(host.job(launch.name)) == []


def test_a_relative_path_needs_the_jobs_folder(host):
    with pytest.raises(Rejected, match="give an absolute path"):
        host.adapter.create(replace(host.launch("true", code="."), folder=None))


def test_python_is_the_one_on_the_path_and_else_the_workers_own(host, monkeypatch, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    monkeypatch.setenv("PATH", str(programs))
    line = "python -c 'import sys; print(sys.prefix)'"
    assert host.output(host.start(line)) == f"{sys.prefix}\n"
    (programs / "python").write_text("#!/bin/sh\necho from the path\n")
    (programs / "python").chmod(0o700)
    assert host.output(host.start(line)) == "from the path\n"


def test_bash_runs_the_command_when_the_job_names_it(host):
    (host.folder / "activate").write_text("names=(a b)")
    assert host.output(host.start('source ./activate; echo "${names[1]}"', shell="bash")) == "b\n"


def test_a_shell_that_the_host_lacks_is_named(host, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "defpath", str(tmp_path))
    with pytest.raises(Rejected, match="shell: bash is not installed"):
        host.start("true", shell="bash")


@pytest.mark.parametrize("shell", [None, "bash"])
def test_a_careless_env_does_not_keep_the_command_from_running(host, shell):
    names = ("PATH", "HOME", "BASH_ENV", "ENV", "PYTHONPATH", "LD_PRELOAD", "PCM_REMOTE_NAME")
    env = tuple((name, f"${{{name}}}:/nowhere") for name in names)
    job = host.start("python -c 'print(6 * 7)'; echo $PCM_REMOTE_NAME", env=env, shell=shell)
    assert host.output(job).endswith(f"42\n{job.id}\n")


def test_each_job_is_one_node_with_a_port_of_its_own(host):
    (host.folder / "meet.py").write_text(
        "import os, socket, time\n"
        "address = os.environ['PCM_MASTER_ADDR'], int(os.environ['PCM_MASTER_PORT'])\n"
        "server = socket.create_server(address)\n"
        "print(os.environ['PCM_NUM_NODES'], os.environ['PCM_NODE_RANK'], address[1])\n"
        "time.sleep(120)"
    )
    first, second = (host.pids(host.start(script="meet.py")) for _ in range(2))
    assert first[:2] == second[:2] == [1, 0]
    assert first[2] != second[2]
    with socket.create_connection(("127.0.0.1", first[2])):
        pass


def test_a_job_may_choose_its_own_port(host):
    job = host.start("echo $PCM_MASTER_PORT", env=(("PCM_MASTER_PORT", "1234"),))
    assert host.output(job) == "1234\n"


def test_a_job_gets_only_allowed_variables(host, monkeypatch):
    for name, value in {"EAST_PASSWORD": "hunter2", "TZ": "UTC", "HF_HOME": "/hub"}.items():
        monkeypatch.setenv(name, value)
    host.adapter = host.connect(pass_env=["HF_HOME", "NOT_SET"])
    output = host.output(host.start("env", env=(("SEED", "007"),)))
    assert {"TZ=UTC", "HF_HOME=/hub", "SEED=007", "PCM_REPLICA=0"} <= set(output.splitlines())
    assert "hunter2" not in output
    assert "PCM_HOME" not in output


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_secret_reaches_the_supervisors_variables_a_command_line_or_a_file(host, monkeypatch):
    monkeypatch.setenv("EAST_PASSWORD", "hunter2")
    job = host.start("echo $$ $PPID; sleep 120", env=(("TOKEN", "hunter2"),))
    shell, supervisor = host.pids(job)
    assert b"hunter2" not in Path(f"/proc/{supervisor}/environ").read_bytes()
    assert "hunter2" not in ps(shell, "args") + ps(supervisor, "args")
    files = [path for path in host.home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


def test_pass_env_takes_names_and_does_not_echo_a_value(host):
    with pytest.raises(ValidationError, match="only the name") as raised:
        host.connect(pass_env=["TOKEN=hunter2"])
    assert "hunter2" not in str(raised.value)
