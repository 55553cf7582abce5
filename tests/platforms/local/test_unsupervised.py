import os
import signal
import socket
import subprocess

import pytest

from pcm.platforms import PlatformError
from pcm.platforms.local import processes
from pcm.platforms.local.state import JobFolder
from tests.support.local import alive
from tests.support.waiting import eventually

WAIT_FOR_GO = "until [ -e go ]; do sleep 0.05; done"


def start_unsupervised(host, command):
    """Start a job that prints its supervisor's id first, and kill that supervisor."""
    job = host.start(command)
    supervisor, *pids = host.pids(job)
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: host.adapter.status(job).word == "unsupervised")
    return job, pids


def test_an_unsupervised_job_runs_on_but_never_succeeds(host):
    job, _ = start_unsupervised(host, f"echo $PPID; {WAIT_FOR_GO}; echo done")
    assert [each.state for each in host.adapter.active()] == ["running"]
    (host.folder / "go").touch()
    ended = host.end(job)
    assert (ended.state, ended.exit_code) == ("failed", None)
    assert "supervisor died" in ended.message
    eventually(lambda: host.log(job).endswith("done\n"))


def test_an_unsupervised_job_that_ignores_sigterm_can_be_stopped(host):
    job, pids = start_unsupervised(host, "trap '' TERM; sleep 120 & echo $PPID $$ $!; wait")
    host.adapter.stop(job)
    assert host.end(job).state == "stopped"
    assert not any(map(alive, pids))


def test_an_unsupervised_job_is_running_while_any_child_is(host):
    job, (shell, child) = start_unsupervised(
        host, f"sleep 120 >&- 2>&- & echo $PPID $$ $!; {WAIT_FOR_GO}"
    )
    (host.folder / "go").touch()
    eventually(lambda: not alive(shell))
    assert host.adapter.status(job).state == "running"
    host.adapter.stop(job)
    assert host.end(job).state == "stopped"
    assert not alive(child)


def test_an_unrelated_process_with_the_jobs_old_id_is_left_alone(host):
    job, [shell] = start_unsupervised(host, f"echo $PPID $$; {WAIT_FOR_GO}")
    (host.folder / "go").touch()
    eventually(lambda: not alive(shell))
    folder = JobFolder(host.home, job.id)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as unrelated:
        folder.save_session(folder.session()._replace(leader=unrelated.pid))
        host.adapter.stop(job)
        assert host.adapter.status(job).state == "failed"
    assert unrelated.returncode == 0


def test_another_host_that_shares_the_state_does_not_end_a_job(host, monkeypatch):
    job, _ = start_unsupervised(host, "echo $PPID; sleep 120")
    with monkeypatch.context() as patch:
        patch.setattr(socket, "gethostname", lambda: "elsewhere")
        other = host.connect()
    with pytest.raises(PlatformError, match="belongs to the host"):
        other.status(job)
    assert host.adapter.status(job).state == "running"


@pytest.mark.parametrize("has_proc", sorted({False, processes._HAS_PROC}))
def test_a_session_without_its_leader_is_recognised_by_its_variable(monkeypatch, has_proc):
    monkeypatch.setattr(processes, "_HAS_PROC", has_proc)
    with subprocess.Popen(
        ["sh", "-c", "sleep 120 & read line"],
        env={"PATH": os.defpath, processes.NAME_VARIABLE: "ours"},
        stdin=subprocess.PIPE,
        start_new_session=True,
    ) as shell:
        session = processes.Session.led_by(shell.pid)
        found_with_leader = session.runs_job("ours")
    try:
        assert found_with_leader
        eventually(lambda: session.runs_job("ours"))
        assert not session.runs_job("another")
    finally:
        session.kill()
    eventually(lambda: not session.members())
