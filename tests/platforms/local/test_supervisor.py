import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from pcm.platforms import NameTaken
from pcm.platforms.local import supervisor
from pcm.platforms.local.settings import LocalSettings
from pcm.platforms.local.start_request import build_start_request
from pcm.platforms.local.state import JobFolder
from pcm.platforms.shared_folder.names import FolderNames
from tests.support.local import alive, ps
from tests.support.waiting import eventually

OWN_GROUP = "import os, time; os.setpgid(0, 0); print(os.getpid()); time.sleep(120)"


@pytest.mark.parametrize(
    "command",
    [
        "sleep 120 & echo $$ $!; wait",
        "trap '' TERM; sleep 120 & echo $$ $!; wait",
        "trap 'exit 0' TERM; sleep 120 & echo $$ $!; wait",
        f"python -c '{OWN_GROUP}' & wait",
    ],
    ids=["plain", "ignores SIGTERM", "exits with 0", "in a group of its own"],
)
def test_stopped_means_that_every_process_is_gone(host, command):
    job = host.start(command)
    pids = host.pids(job)
    host.adapter.stop(job)
    assert host.end(job).state == "stopped"
    assert not any(map(alive, pids))


def test_a_job_counts_as_running_during_its_grace_period(host):
    host.adapter = host.connect(stop_grace="2m")
    clean_up = "echo saving; until [ -e saved ]; do sleep 0.05; done; exit"
    job = host.start(f"trap '{clean_up}' TERM; sleep 120 & echo $$; wait")
    host.pids(job)
    host.adapter.stop(job)
    eventually(lambda: "saving" in host.log(job))
    during = host.adapter.status(job)
    (host.folder / "saved").touch()
    assert (during.state, during.word) == ("running", "stopping")
    assert host.end(job).state == "stopped"


def test_a_stop_after_the_end_changes_nothing(host):
    job = host.start("true")
    ended = host.end(job)
    host.adapter.stop(job)
    assert host.adapter.status(job) == ended


def test_children_left_behind_are_ended_and_the_exit_code_is_kept(host):
    job = host.start("trap '' TERM; sleep 120 & echo $!")
    assert host.end(job).state == "succeeded"
    assert not alive(*host.pids(job))


def test_a_terminated_supervisor_takes_its_job_with_it(host):
    job = host.start("echo $$ $PPID; sleep 120")
    shell, parent = host.pids(job)
    os.kill(parent, signal.SIGTERM)
    assert host.end(job).state == "stopped"
    assert not alive(shell)


def test_deleting_the_state_ends_the_job(host):
    pids = host.pids(host.start("echo $$ $PPID; sleep 120"))
    shutil.rmtree(host.home)
    eventually(lambda: not any(map(alive, pids)))


def test_the_supervisor_is_no_child_of_the_worker(host):
    [parent] = host.pids(host.start("echo $PPID; sleep 120"))
    assert int(ps(parent, "ppid")) != os.getpid()


@pytest.mark.parametrize(("fraction", "exists"), [(0, False), (0.5, False), (1, True)])
def test_a_worker_that_dies_while_sending_leaves_a_whole_job_or_none(host, fraction, exists):
    launch = host.launch("echo ran >> runs")
    job, folder = host.job(launch.name), JobFolder(host.home, launch.name)
    settings, folders = LocalSettings(type="local"), FolderNames(str(host.home), "pcm")
    request = build_start_request(launch, folder, launch.scope["host"], settings, folders)
    data = json.dumps(request._asdict()).encode()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(supervisor.command_line(launch.name), **pipes) as process:
        process.stdout.close()
        process.stderr.close()
        process.stdin.write(data[: int(len(data) * fraction)])
    if exists:
        eventually(lambda: host.adapter.find(job))
    else:
        assert host.adapter.find(job) == []
    with suppress(NameTaken):
        host.adapter.create(launch)
    assert host.end(job).state == "succeeded"
    assert (host.folder / "runs").read_text() == "ran\n"


def test_a_job_outlives_a_worker_killed_with_its_whole_group(host, request):
    worker = (
        "import os, pathlib, sys; from tests.support.local import LocalHost\n"
        "host = LocalHost(pathlib.Path(sys.argv[1]))\n"
        "host.start('until [ -e go ]; do sleep 0.05; done; echo done')\n"
        "os.killpg(0, 9)"
    )
    command = [sys.executable, "-c", worker, host.folder.parent]
    killed = subprocess.run(command, cwd=request.config.rootpath, start_new_session=True)
    assert killed.returncode == -signal.SIGKILL
    [running] = host.adapter.active()
    (host.folder / "go").touch()
    assert host.output(host.job(running.id)) == "done\n"
