"""No descendant of a job survives it, and no other process is signalled."""

import fcntl
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pcm.platforms import Unreachable
from pcm.platforms.local import process_table, processes
from pcm.platforms.local.state import JobFolder
from tests.support.local import LocalHost, alive
from tests.support.namespaces import run_isolated
from tests.support.waiting import eventually

# Each way of escaping holds a lock on a file of its name for as long as any of its processes lives.
ESCAPE = """
import fcntl, os, signal, sys, time

way, until = sys.argv[1], time.monotonic() + 150
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.closerange(0, 3)
lock = os.open(way, os.O_CREAT | os.O_RDWR)
os.set_inheritable(lock, True)
fcntl.flock(lock, fcntl.LOCK_EX)

def detach():
    if os.fork():
        os._exit(0)
    os.setsid()

if way == "rank":
    os.setsid()
else:
    detach()
    detach()
os.write(lock, b"ready")
if way == "daemon":
    os.execve("/bin/sleep", ["sleep", "150"], {})
while way == "moving" and time.monotonic() < until:
    time.sleep(0.002)
    detach()
if way == "respawning":
    os.fork()
    os.fork()
    while time.monotonic() < until:
        if os.fork() == 0:
            os.setsid()
            time.sleep(0.05)
            os._exit(0)
        os.wait()
time.sleep(max(0, until - time.monotonic()))
"""
WAYS = ("rank", "double-fork", "daemon", "moving", "respawning")


def start_escaping(host, ways=WAYS):
    """Return a job whose processes have escaped in these ways, and its supervisor's id."""
    (host.folder / "escape.py").write_text(ESCAPE)
    starts = "".join(f"python -S escape.py {way} & " for way in ways)
    job = host.start(f"echo $PPID; {starts}until [ -e go ]; do sleep 0.05; done")
    files = [host.folder / way for way in ways]
    eventually(lambda: all(file.exists() and file.read_text() for file in files))
    assert survivors(host, ways) == list(ways)
    return job, host.pids(job)[0]


def survivors(host, ways=WAYS):
    found = []
    for way in ways:
        with (host.folder / way).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                found.append(way)
    return found


def kill_supervisor(host, job, supervisor):
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: not JobFolder(host.home, job.id).is_supervised())


def escape_and_end(folder, supervised, ending, state):
    host = LocalHost(folder)
    (folder / "other").mkdir()
    # The other installation's job has the same name, and the plain process has it in a variable.
    other = LocalHost(folder / "other")
    other_job, _ = start_escaping(other, ["daemon"])
    job, supervisor = start_escaping(host)
    plain = subprocess.Popen(["/bin/sleep", "150"], env={processes.NAME_VARIABLE: job.id})
    if not supervised:
        kill_supervisor(host, job, supervisor)
    if ending == "stop":
        host.adapter.stop(job)
    else:
        (host.folder / "go").touch()
    assert host.end(job).state == state
    assert survivors(host) == []
    assert plain.poll() is None
    assert survivors(other, ["daemon"]) == ["daemon"]
    assert other.adapter.status(other_job).word == "running"


@pytest.mark.parametrize(
    ("supervised", "ending", "state"),
    [
        (True, "stop", "stopped"),
        (True, "exit", "succeeded"),
        (False, "stop", "stopped"),
        (False, "exit", "failed"),
    ],
)
def test_no_descendant_survives_and_nothing_else_is_touched(tmp_path, supervised, ending, state):
    run_isolated(escape_and_end, tmp_path, supervised, ending, state)


def test_a_rank_in_its_own_session_gets_sigterm_first(host):
    host.adapter = host.connect(stop_grace="2m")
    (host.folder / "rank.py").write_text(
        "import os, signal, sys, time\n"
        "os.setsid()\n"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit('saved'))\n"
        "print(os.getpid())\n"
        "time.sleep(120)"
    )
    job = host.start("python rank.py & wait")
    host.pids(job)
    host.adapter.stop(job)
    assert host.end(job).state == "stopped"
    assert host.log(job).endswith("saved\n")


def test_orphans_are_collected_while_the_job_runs(host):
    [orphan] = host.pids(host.start("(true & echo $!); sleep 120"))
    eventually(lambda: process_table.read(orphan) is None)


def reuse_the_shells_id(folder):
    host = LocalHost(folder)
    host.adapter = host.connect(stop_grace="2m")
    job, supervisor = start_escaping(host, ["daemon"])
    files = JobFolder(host.home, job.id)
    shell = files.session().leader
    (host.folder / "go").touch()
    # The supervisor notes the exit code only after it has collected the shell and freed its id.
    eventually(files.pending_outcome)
    kill_supervisor(host, job, supervisor)
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(shell - 1))
    stranger = subprocess.Popen(["sleep", "150"], start_new_session=True)
    assert stranger.pid == shell
    host.adapter = host.connect()
    assert host.end(job).state == "succeeded"
    assert survivors(host, ["daemon"]) == []
    assert stranger.poll() is None


def test_a_session_that_reuses_the_shells_id_is_left_alone(tmp_path):
    run_isolated(reuse_the_shells_id, tmp_path)


def damage_the_session(folder):
    stranger = subprocess.Popen(["sleep", "150"], start_new_session=True)
    for leader in (-1, 0, 1, stranger.pid):
        for mark in (None, -1, 0, 2**64 - 1):
            found = processes.JobProcesses("job", processes.Session(leader, None, mark))
            assert not found.any_running()
            found.kill()
    assert alive(stranger.pid)


def test_a_damaged_session_file_matches_no_process(tmp_path):
    run_isolated(damage_the_session, tmp_path)


def end_ranks_with_ps(folder):
    process_table.ON_LINUX = False
    rank = "setsid sh -c \"trap '' TERM; echo \\$\\$; exec sleep 150\" & wait"
    shell = subprocess.Popen(["sh", "-c", rank], stdout=subprocess.PIPE, start_new_session=True)
    pid = int(shell.stdout.readline())
    found = processes.JobProcesses("job", processes.Session.led_by(shell.pid))
    found.terminate()
    shell.wait()
    assert found.any_running()
    found.kill()
    eventually(lambda: not alive(pid))


def test_off_linux_a_rank_is_remembered_after_its_parent_has_ended(tmp_path):
    run_isolated(end_ranks_with_ps, tmp_path)


def start_under_a_foreign_proc(folder):
    if os.getpid() != 1:
        call = f"import runpy, pathlib; runpy.run_path({__file__!r})['start_under_a_foreign_proc']"
        program = [sys.executable, "-c", f"{call}(pathlib.Path({str(folder)!r}))"]
        subprocess.run(["unshare", "--pid", "--kill-child", *program], check=True)
        return
    with pytest.raises(Unreachable, match="another PID namespace"):
        LocalHost(folder).start("true")


def test_no_job_starts_where_proc_shows_the_ids_of_another_namespace(tmp_path):
    run_isolated(start_under_a_foreign_proc, tmp_path)
