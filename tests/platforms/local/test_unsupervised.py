import json
import os
import signal
import socket
import subprocess

import pytest

from pcm.platforms import PlatformError
from pcm.platforms.local import process_table, processes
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


def test_what_an_unsupervised_command_leaves_behind_is_ended_before_the_job_ends(host):
    host.adapter = host.connect(stop_grace="2m")
    job, (shell, child) = start_unsupervised(
        host, f"trap '' TERM; sleep 120 >&- 2>&- & echo $PPID $$ $!; {WAIT_FOR_GO}"
    )
    (host.folder / "go").touch()
    eventually(lambda: not alive(shell))
    assert host.adapter.status(job).state == "running"
    host.adapter = host.connect()
    assert host.end(job).state == "failed"
    assert not alive(child)


def test_an_exit_code_is_kept_if_the_supervisor_dies_while_it_ends_leftovers(host):
    host.adapter = host.connect(stop_grace="2m")
    job = host.start("trap '' TERM; sleep 120 & echo $PPID $!")
    supervisor, child = host.pids(job)
    eventually(JobFolder(host.home, job.id).pending_outcome)
    os.kill(supervisor, signal.SIGKILL)
    host.adapter = host.connect()
    ended = host.end(job)
    assert (ended.state, ended.exit_code) == ("succeeded", 0)
    assert not alive(child)


def test_a_job_with_the_files_of_the_first_release_can_be_stopped(host):
    job, pids = start_unsupervised(host, "trap '' TERM; sleep 120 & echo $PPID $$ $!; wait")
    folder = JobFolder(host.home, job.id)
    leader, birth, _ = folder.session()
    (folder.path / "session.json").write_text(json.dumps({"leader": leader, "birth": birth}))
    for reserved in folder.path.glob("*.reserved"):
        reserved.unlink()
    host.adapter.stop(job)
    assert host.end(job).state == "stopped"
    assert not any(map(alive, pids))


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


@pytest.mark.parametrize("on_linux", sorted({False, process_table.ON_LINUX}))
def test_a_session_without_its_leader_is_recognised_by_its_variable(monkeypatch, on_linux):
    monkeypatch.setattr(process_table, "ON_LINUX", on_linux)
    with subprocess.Popen(
        ["sh", "-c", "sleep 120 & read line"],
        env={"PATH": os.defpath, processes.NAME_VARIABLE: "ours"},
        stdin=subprocess.PIPE,
        start_new_session=True,
    ) as shell:
        session = processes.Session.led_by(shell.pid)
        found_with_leader = processes.JobProcesses("ours", session).any_running()
    ours = processes.JobProcesses("ours", session)
    try:
        assert found_with_leader
        eventually(ours.any_running)
        assert not processes.JobProcesses("another", session).any_running()
    finally:
        ours.kill()
    eventually(lambda: not ours.any_running())
