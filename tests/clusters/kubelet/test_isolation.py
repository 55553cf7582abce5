"""The node leaves the host as it was."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clusters.kubelet import cgroups, programs
from tests.clusters.kubelet.node import Node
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


def kubelet_of(folder):
    members = (groups_of(folder)[0] / "cgroup.procs").read_text().split()
    return next(
        process
        for process in (Path("/proc", member) for member in sorted(members, key=int))
        if (process / "comm").read_text() == "kubelet\n"
    )


def test_the_kubelet_is_kept_from_the_hosts_processes_files_and_kernel(node):
    kubelet = kubelet_of(node.folder)
    for kind in ("mnt", "uts", "ipc", "net", "pid", "cgroup"):
        assert (kubelet / "ns" / kind).readlink() != Path("/proc/self/ns", kind).readlink()
    for path in ("etc", "sys", "proc/sys/kernel", "proc/sys/vm"):
        assert os.statvfs(kubelet / "root" / path).f_flag & os.ST_RDONLY
    status = dict(line.split(":") for line in (kubelet / "status").read_text().splitlines())
    for capability in (CAP_SYS_MODULE, CAP_SYS_BOOT, CAP_SYS_TIME):
        assert not int(status["CapBnd"], 16) & 1 << capability
    assert str(node.folder) not in Path("/proc/self/mountinfo").read_text()


def test_a_host_with_only_version_2_cgroups_skips_the_tests(tmp_path, monkeypatch):
    (tmp_path / "user.slice").mkdir()
    (tmp_path / "membership").write_text("0::/user.slice\n")
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    with pytest.raises(pytest.skip.Exception, match="it has no version 1 cgroups for cpu, "):
        Node(writable=tmp_path)


def test_a_second_node_spares_other_disks_and_leaves_nothing_when_killed(node, tmp_path):
    # In a mount namespace of its own, this run sees a second file system, as for /home.
    disk, writable = tmp_path / "other disk", tmp_path / "writable"
    disk.mkdir()
    writable.mkdir()
    mount = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', disk]
    command = [*mount, sys.executable, "-c", RUN_A_POD, writable]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=programs.REPOSITORY, **pipes) as run:
        try:
            folder = Path(run.stdout.readline().strip())
            assert (folder / "started").exists()
            assert all(group.exists() for group in groups_of(folder))
            assert os.statvfs(f"{kubelet_of(folder)}/root{disk}").f_flag & os.ST_RDONLY
        finally:
            run.kill()
    # A cgroup can be removed only when its last process has ended.
    eventually(lambda: not any(path.exists() for path in (folder, *groups_of(folder))))
    assert node.request("GET", "/readyz").ok
