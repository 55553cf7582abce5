"""The supervising script, run in a session of its own, which is all that it signals here."""

import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from pcm.platforms import Work
from pcm.platforms.kubernetes.scripts import job_command
from tests.support.waiting import eventually

TRAINER = """
import pathlib, signal, sys, time
def save(*arguments):
    time.sleep(0.2)
    print("saving", flush=True)
    pathlib.Path("checkpoint").touch()
    sys.exit(int(sys.argv[1]))
signal.signal(signal.SIGTERM, save)
print("ready", flush=True)
time.sleep(60)
"""
PYTHON = f"{shlex.quote(sys.executable)} -S"


@contextmanager
def supervised(folder, command, shell=None, **environment):
    with subprocess.Popen(
        job_command(Work(command=command, shell=shell)),
        cwd=folder,
        env={"PATH": "/nowhere", **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        yield process


@pytest.mark.skipif(sys.platform != "linux", reason="the script reads /proc")
@pytest.mark.parametrize(
    ("command", "shell", "exit_code"),
    [
        ("TRAIN 7", None, 7),
        ("TRAIN 0 && echo > went-on", None, 143),
        ("cd . && TRAIN 7\necho > went-on  # a comment", "bash", 7),
        (f"TRAIN 0 | {shutil.which('tee')} log", None, 143),
        ("/bin/sh -c 'TRAIN 7; echo > went-on'", None, 143),
        ("TRAIN 7 & wait; echo > went-on", None, 143),
    ],
)
def test_sigterm_reaches_the_program_which_may_save_and_nothing_more_starts(
    tmp_path, command, shell, exit_code
):
    (tmp_path / "train.py").write_text(TRAINER)
    command = command.replace("TRAIN", f"{PYTHON} train.py")
    with supervised(tmp_path, command, shell, IFS="1", processes="1") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == exit_code
        assert (tmp_path / "checkpoint").exists()
    assert not (tmp_path / "went-on").exists()


@pytest.mark.parametrize(
    ("command", "exit_code"), [("true", 0), ("exit 3", 3), ("# nothing", 0), ("kill -9 $$", 137)]
)
def test_the_commands_exit_code_is_the_containers(tmp_path, command, exit_code):
    with supervised(tmp_path, command) as process:
        assert process.wait(30) == exit_code


def test_the_program_gets_the_jobs_variables_and_can_be_interrupted(tmp_path):
    check = "import os, signal; print(os.environ['code'], signal.getsignal(2) == signal.SIG_IGN)"
    with supervised(tmp_path, f"{PYTHON} -c {shlex.quote(check)}", code="mine") as process:
        assert process.stdout.read() == "mine False\n"


@pytest.mark.skipif(not shutil.which("setsid"), reason="the script needs setsid for this")
@pytest.mark.parametrize("shell", [None, "bash"])
@pytest.mark.parametrize(
    ("command", "exit_code"),
    [
        ("trap 'kill 0' EXIT; /bin/sleep 60 & true", 0),
        ("trap 'kill 0' EXIT; /bin/sleep 60 & exit 3", 3),
        ("set -e; /bin/sleep 60 & kill 0; /bin/sleep 0.1; exit 4", 4),
    ],
)
def test_a_job_that_signals_its_own_group_is_not_taken_for_stopped(
    tmp_path, command, shell, exit_code
):
    with supervised(tmp_path, command, shell) as process:
        assert process.wait(30) == exit_code


@pytest.mark.skipif(sys.platform != "linux", reason="the script reads /proc")
@pytest.mark.parametrize("exit_code", [0, 3])
def test_a_job_that_ended_just_before_the_signal_keeps_its_exit_code(tmp_path, exit_code):
    command = f"echo $$; until [ -e end ]; do /bin/sleep 0.02; done; exit {exit_code}"
    with supervised(tmp_path, command) as process:
        stat = Path("/proc", process.stdout.readline().strip(), "stat")
        # The script is held, so that it learns of the job's end and of the signal at once.
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text())
        (tmp_path / "end").touch()
        eventually(lambda: ") Z " in stat.read_text())
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        assert process.wait(30) == exit_code


@pytest.mark.skipif(sys.platform != "linux", reason="the script reads /proc")
def test_a_program_that_the_commands_own_trap_starts_is_left_to_finish(tmp_path):
    command = "trap '/bin/sleep 0.3 && exit 7' TERM; /bin/sleep 60 & echo ready; wait"
    with supervised(tmp_path, command) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 7
