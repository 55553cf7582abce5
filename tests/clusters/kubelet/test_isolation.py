"""The node leaves the host as it was."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clusters.kubelet import cgroups, programs
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

CAP_SYS_MODULE, CAP_SYS_BOOT, CAP_SYS_TIME = 16, 22, 25
RUN_A_POD = """
import sys
from tests.clusters.kubelet.node import Node
from tests.clusters.kubelet.stage import NodeStage
from tests.clusters.kubelet.test_node import first_line, start_pod

with Node(writable=sys.argv[1]) as node:
    stage = NodeStage(node.folder, node)
    start_pod(stage, "pod", "echo started")
    first_line(stage, "pod")
    print(node.folder, flush=True)
    sys.stdin.read()
"""


def groups_of(folder):
    return [parent / folder.name for parent in cgroups.own_groups().values()]


def test_the_kubelet_is_kept_from_the_hosts_processes_files_and_kernel(node):
    members = (groups_of(node.folder)[0] / "cgroup.procs").read_text().split()
    kubelet = next(
        process
        for process in (Path("/proc", member) for member in sorted(members, key=int))
        if (process / "comm").read_text() == "kubelet\n"
    )
    for kind in ("mnt", "uts", "ipc", "net", "pid", "cgroup"):
        assert (kubelet / "ns" / kind).readlink() != Path("/proc/self/ns", kind).readlink()
    for path in ("etc", "sys", "proc/sys/kernel", "proc/sys/vm"):
        assert os.statvfs(kubelet / "root" / path).f_flag & os.ST_RDONLY
    status = dict(line.split(":") for line in (kubelet / "status").read_text().splitlines())
    for capability in (CAP_SYS_MODULE, CAP_SYS_BOOT, CAP_SYS_TIME):
        assert not int(status["CapBnd"], 16) & 1 << capability
    assert str(node.folder) not in Path("/proc/self/mountinfo").read_text()


def test_a_second_node_leaves_nothing_when_its_test_run_is_killed(node, tmp_path):
    command = [sys.executable, "-c", RUN_A_POD, tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=programs.REPOSITORY, **pipes) as run:
        try:
            folder = Path(run.stdout.readline().strip())
            assert (folder / "started").exists()
            assert all(group.exists() for group in groups_of(folder))
        finally:
            run.kill()
    # A cgroup can be removed only when its last process has ended.
    eventually(lambda: not any(path.exists() for path in (folder, *groups_of(folder))))
    assert node.request("GET", "/readyz").ok
