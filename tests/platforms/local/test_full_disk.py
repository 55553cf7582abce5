"""A full disk neither changes a job's outcome nor keeps it from being stopped."""

import os
import resource
import signal
from pathlib import Path

import pytest

from pcm.platforms import NoCapacity
from tests.support.local import LocalHost, alive
from tests.support.namespaces import SmallDisk, run_isolated
from tests.support.waiting import eventually


def wait_for(name):
    return f"until [ -e {name} ]; do sleep 0.05; done"


def host_on_a_small_disk(folder):
    disk = SmallDisk(folder / "state")
    return LocalHost(folder), disk


def exit_on_a_full_disk(folder):
    # Only this scenario needs the whole program, which is slow to import.
    from tests.support.rig import Rig

    disk = SmallDisk(folder / "home")
    os.environ["PCM_HOME"] = str(disk.path)
    with Rig(folder, f"sqlite:///{folder}/pcm.db", {"local": {"type": "local"}}) as rig:
        rig.add_worker()
        rig.step()
        command = f"cd {folder}; echo ran >> runs; {wait_for('go')}"
        job, _ = rig.running(command=command, image=None, retries=1)
        eventually((folder / "runs").exists)
        with disk.full():
            (folder / "go").touch()
            eventually(lambda: rig.run_for(1) or rig.state(job) != "running")
            assert rig.state(job) == "succeeded"
    assert (folder / "runs").read_text() == "ran\n"


def test_a_job_with_retries_that_exits_0_on_a_full_disk_ran_once_and_succeeded(tmp_path):
    run_isolated(exit_on_a_full_disk, tmp_path)


def print_on_a_full_disk(folder):
    host, disk = host_on_a_small_disk(folder)
    flood = "head -c 1000000 /dev/zero && touch printed"
    job = host.start(f"echo 1; {wait_for('full')}; {flood}; {wait_for('freed')}; echo last")
    host.pids(job)
    with disk.full():
        (host.folder / "full").touch()
        eventually((host.folder / "printed").exists)
    (host.folder / "freed").touch()
    log = host.output(job)
    lost = 1000000 - log.count("\0")
    assert f"\n[pcm: {lost} bytes of output were lost here: No space left on device]\n" in log
    assert log.endswith("last\n")
    assert "part of the log could not be written" in host.end(job).message


def test_a_job_that_prints_on_a_full_disk_runs_on_and_the_gap_is_marked(tmp_path):
    run_isolated(print_on_a_full_disk, tmp_path)


def stop_on_a_full_disk(folder):
    host, disk = host_on_a_small_disk(folder)
    jobs = [host.start("trap '' TERM; echo $PPID $$; sleep 120") for _ in range(2)]
    (_, first), (supervisor, second) = map(host.pids, jobs)
    os.kill(supervisor, signal.SIGKILL)
    with disk.full():
        for job in jobs:
            host.adapter.stop(job)
        assert [host.end(job).state for job in jobs] == ["stopped", "stopped"]
    assert not alive(first)
    assert not alive(second)


def test_jobs_are_stopped_on_a_full_disk_with_or_without_a_supervisor(tmp_path):
    run_isolated(stop_on_a_full_disk, tmp_path)


def start_on_a_full_disk(folder):
    host, disk = host_on_a_small_disk(folder)
    launches = [host.launch("echo ran"), host.launch("echo ran", output=str(disk.path / "out"))]
    with disk.full():
        for launch in launches:
            with pytest.raises(NoCapacity, match="No space left"):
                host.adapter.create(launch)
            assert host.adapter.find(host.job(launch.name)) == []
    assert [host.output(host.send(launch)) for launch in launches] == ["ran\n", "ran\n"]


def test_a_job_waits_for_room_to_start(tmp_path):
    run_isolated(start_on_a_full_disk, tmp_path)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="sets another process's limit")
def test_a_supervisor_that_cannot_write_the_outcome_keeps_trying(host):
    job = host.start(f"echo $PPID $$; {wait_for('go')}")
    supervisor, shell = host.pids(job)
    # With this limit every write fails, as on a copy-on-write file system that is full.
    limits = resource.prlimit(supervisor, resource.RLIMIT_FSIZE)
    resource.prlimit(supervisor, resource.RLIMIT_FSIZE, (0, limits[1]))
    (host.folder / "go").touch()
    eventually(lambda: not alive(shell))
    # The supervisor gives up the job's port just before it first tries to write the outcome.
    eventually(lambda: not has_socket(supervisor))
    assert host.adapter.status(job).state == "running"
    resource.prlimit(supervisor, resource.RLIMIT_FSIZE, limits)
    assert host.end(job).state == "succeeded"


def has_socket(pid):
    return any(each.is_socket() for each in Path(f"/proc/{pid}/fd").iterdir())
