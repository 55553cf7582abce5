"""Stops a job whose line is run by a real shell, as process 1 of a PID namespace of its own."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from pcm.platforms import Kind, Work
from pcm.platforms.pod_commands import stoppable_line
from tests.platforms.contract.subjects import cloudbrain, octopus
from tests.support.contract import Rig

UNSHARE = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"]
TRAINER = """
import os, signal, sys, time
def save(*_):
    time.sleep(0.1)
    os.write(1, b"saved\\n")
    sys.exit(int(sys.argv[1]))
signal.signal(signal.SIGTERM, save)
os.write(1, b"ready\\n")
for _ in range(1200):
    time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def namespaces():
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("this host allows no new PID namespace")


@pytest.fixture(params=["dash", "bash"])
def start(request, namespaces, tmp_path):
    """Return a function that starts a line in an image whose `sh` is dash or bash."""
    if not (shell := shutil.which(request.param)):
        pytest.skip(f"this host has no {request.param}")
    (tmp_path / "sh").symlink_to(shell)
    (tmp_path / "python").symlink_to(sys.executable)
    (tmp_path / "train.py").write_text(TRAINER)
    (tmp_path / "run.sh").write_text("python train.py 0\n")

    with ExitStack() as stack:

        def start(line):
            process = subprocess.Popen(
                [*UNSHARE, "sh", "-c", line],
                env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def stop(process):
    """Signal process 1 once the trainer is ready, and return the output and the exit code."""
    assert process.stdout.readline() == "ready\n"
    first = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    os.kill(int(first), signal.SIGTERM)
    return process.communicate(timeout=20)[0], process.returncode


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("python train.py 5", 5),
        ("cd . && python train.py 5; echo next", 5),
        ("python train.py 0 && echo next", 143),
        ("python train.py 0 | tee log", 143),
        ("sh run.sh", 143),
    ],
)
def test_a_stop_reaches_the_program_and_starts_nothing_more(start, command, code):
    assert stop(start(stoppable_line(Work(command=command), []))) == ("saved\n", code)


@pytest.mark.parametrize("subject", [octopus.SUBJECT, cloudbrain.SUBJECT], ids=["octopus", "one"])
def test_a_stop_reaches_the_program_of_the_line_that_is_sent(start, subject, tmp_path, request):
    work = replace(subject.works[Kind.TRAIN], script=None, code=None, shell="bash")
    work = replace(work, command="words=(5)\npython train.py ${words[0]}\necho next")
    with subject.stage(tmp_path, request) as stage, closing(Rig(subject, stage)) as rig:
        line = rig.emulator.job(rig.create(rig.launch(work)).id).command
    # Both platforms put commands of their own in front.
    assert stop(start(f"cd .;{line} ")) == ("saved\n", 5)


@pytest.mark.parametrize("code", [0, 7, 143])
def test_a_job_that_is_not_stopped_keeps_its_exit_code(start, code):
    process = start(stoppable_line(Work(command=f"sleep 60 & echo done; exit {code}"), []))
    assert (process.communicate(timeout=20)[0], process.returncode) == ("done\n", code)


def test_a_job_that_ends_its_helpers_with_kill_0_is_not_taken_for_stopped(start):
    process = start(stoppable_line(Work(command="trap 'kill 0' EXIT; sleep 60 & echo done"), []))
    assert (process.communicate(timeout=20)[0], process.returncode) == ("done\n", 0)


def test_a_shell_that_is_not_process_1_signals_only_its_own_child(start):
    line = shlex.quote(stoppable_line(Work(command="kill $PPID; sleep 0.2"), []))
    process = start(f"sleep 60 & sh -c {line}; kill -KILL $!; wait $!; echo bystander $?")
    assert process.communicate(timeout=20)[0] == f"bystander {128 + signal.SIGKILL}\n"


def test_a_simple_command_stays_recognisable():
    work = Work(command="python train.py", params=(("lr", "0.1"),))
    assert stoppable_line(work, []) == "exec python train.py --lr=0.1"
    assert " ./run.sh --lr=0.1'" in stoppable_line(replace(work, command="./run.sh"), [])
