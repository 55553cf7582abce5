"""The node's cgroups. Each is a child of the caller's own, so the caller's limits still apply."""

import os
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.waiting import eventually

ROOT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
_NEEDED = {"cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "pids"}


def own_groups():
    """This process's cgroup in each mounted hierarchy, by the hierarchy's controllers.

    The key of the version 2 hierarchy, which may be mounted beside the others, is empty.
    """
    groups = {}
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        folder = ROOT / (controllers.removeprefix("name=") or "unified") / group.lstrip("/")
        if folder.is_dir():
            groups[controllers] = folder
    return groups


def why_unsupported():
    groups = own_groups()
    if lacking := _NEEDED.difference(*(controllers.split(",") for controllers in groups)):
        return f"it has no version 1 cgroups for {', '.join(sorted(lacking))}"
    if not all(os.access(folder, os.W_OK) for folder in groups.values()):
        return "its cgroups are read-only, or the tests do not run as root"
    return None


@contextmanager
def child_groups(name):
    """Make a child of each of this process's cgroups. Give a function that joins them."""
    children = [parent / name for parent in own_groups().values()]

    def join():
        for child in children:
            (child / "cgroup.procs").write_text(str(os.getpid()))

    try:
        for child in children:
            child.mkdir()
            # A new cpuset has no cores and no memory, and takes no process until it is given some.
            for setting in ("cpuset.cpus", "cpuset.mems"):
                if (child / setting).exists():
                    (child / setting).write_text((child.parent / setting).read_text())
        yield join
    finally:
        eventually(lambda: all([_remove(child) for child in children]))  # noqa: C419


def _remove(group):
    """Remove as much of the cgroup and its descendants as is empty. Return whether it is gone."""
    for folder, _, _ in os.walk(group, topdown=False):
        # A process that runc had frozen when the node was killed cannot die until it is thawed.
        with suppress(OSError):
            if (state := Path(folder, "freezer.state")).exists():
                state.write_text("THAWED")
            Path(folder).rmdir()
    return not group.exists()
