"""Prepares the node's namespaces, so that nothing which runs in them can change the host."""

import json
import os
import socket
import subprocess
from pathlib import Path

from tests.clusters.kubelet import cgroups

NODE_NAME, NODE_ADDRESS = "node1", "10.243.0.1"
_EMPTIED = ("/run", "/var/lib", "/var/log", "/dev/shm")
# A kubelet sets these for the whole machine unless it finds them set. It is shown private copies.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def isolate(folder, writable):
    """Leave only these two folders of the host's writable, and give the node a network."""
    if os.getpid() != 1 or Path("/proc/net/route").read_text().count("\n") > 1:
        raise SystemExit("This must be the first process in new namespaces. The keeper starts it.")
    _protect_files(folder, writable)
    _protect_kernel(folder)
    # The kubelet's mounts must reach containerd. The host's were made private by `unshare`.
    run("mount", "--make-rshared", "/")
    socket.sethostname(NODE_NAME)
    run("ip", "link", "add", "node", "type", "veth", "peer", "nowhere")
    run("ip", "address", "add", f"{NODE_ADDRESS}/24", "dev", "node")
    for link in ("lo", "node", "nowhere"):
        run("ip", "link", "set", link, "up")


def run(*command):
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)


def _protect_files(*writable):
    disks = _writable_disks()
    for folder in writable:
        run("mount", "--bind", folder, folder)
    # With `bind`, this changes one mount in this namespace, and not the file system under it.
    for disk in disks:
        run("mount", "-o", "remount,bind,ro", disk)
    # An empty /run also hides the host's systemd, D-Bus and container runtime.
    for folder in _EMPTIED:
        run("mount", "-t", "tmpfs", "tmpfs", folder)


def _writable_disks():
    """Return the host's writable mounts, except the kernel's and those that will be hidden."""
    listing = subprocess.check_output(["findmnt", "--json", "--list", "--options=rw"])
    points = {Path(each["target"]) for each in json.loads(listing)["filesystems"]}
    spared = ("/proc", "/sys", "/dev", *_EMPTIED)
    return [each for each in points if not any(map(each.is_relative_to, spared))]


def _protect_kernel(folder):
    hierarchies = [controllers for controllers in cgroups.own_groups() if controllers]
    run("umount", "--recursive", cgroups.ROOT)
    run("mount", "-t", "sysfs", "-o", "ro", "sysfs", "/sys")
    run("mount", "-t", "tmpfs", "tmpfs", cgroups.ROOT)
    # In a cgroup namespace, a new mount shows only the node's own cgroup and what is below it.
    for controllers in hierarchies:
        point = cgroups.ROOT / controllers.removeprefix("name=")
        point.mkdir()
        options = f"none,{controllers}" if controllers.startswith("name=") else controllers
        run("mount", "-t", "cgroup", "-o", options, "cgroup", point)

    # The settings under `net` belong to the network namespace, and the pods' network needs them.
    run("mount", "--bind", "-o", "ro", "/proc/sys", "/proc/sys")
    run("mount", "--bind", "/proc/sys/net", "/proc/sys/net")
    run("mount", "-o", "remount,bind,rw", "/proc/sys/net")
    for name, value in KERNEL_SETTINGS.items():
        copy = folder / f"sysctl.{Path(name).name}"
        copy.write_text(f"{value}\n")
        _cover(Path("/proc/sys", name), copy)
    for device in ("/dev/kmsg", "/proc/sysrq-trigger"):
        _cover(Path(device), "/dev/null")


def _cover(path, replacement):
    if path.exists():
        run("mount", "--bind", replacement, path)
