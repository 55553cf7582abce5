"""Reads the host's processes, from /proc on Linux and from `ps` elsewhere. It signals none.

The supervisor loads this module, so it may import only the standard library.
"""

import os
import resource
import secrets
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

ON_LINUX = sys.platform == "linux"

# A job's mark is a random number, kept as its soft limit on file locks. Linux has not enforced that
# limit since 2.4. Every descendant inherits it, even one that starts a new session, clears its
# environment and closes its files. No default or hand-written limit is in this range.
MARKS = range(2**61, 2**62)
_RLIMIT_LOCKS = 10

_PROC = Path("/proc")
_MAX_LISTINGS = 100


class Process(NamedTuple):
    pid: int
    birth: str
    """When the process started. This tells it from a later process with the same id."""
    parent: int
    group: int
    session: int
    running: bool
    """False for a zombie, which some hosts never reap."""
    mark: int | None = None

    def read_again(self) -> "Process | None":
        """Return the process as it is now, or None if it is gone, even if its id is in use."""
        current = read(self.pid)
        return current if current and current.birth == self.birth else None


def mark_this_process() -> int | None:
    """Give this process and its future descendants a new mark. Return None if the host cannot."""
    if ON_LINUX:
        with suppress(OSError, ValueError):
            mark = secrets.choice(MARKS)
            resource.setrlimit(_RLIMIT_LOCKS, (mark, resource.getrlimit(_RLIMIT_LOCKS)[1]))
            return mark
    return None


def require_own_ids() -> None:
    """Raise `OSError` if the ids in /proc would name other processes when they are signalled."""
    if ON_LINUX and (_PROC / "self").readlink().name != str(os.getpid()):
        raise OSError("/proc belongs to another PID namespace; mount one for the worker's own")


def read(pid: int) -> Process | None:
    """Return the process with this id, or None if there is none or it is hidden from this user."""
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
        return _read_from_proc(pid) if ON_LINUX else next(iter(_read_from_ps("-p", str(pid))), None)
    return None


def read_all() -> list[Process]:
    """Return every process. One that forks and exits meanwhile is followed to its child."""
    if not ON_LINUX:
        return list({each.pid: each for _ in range(2) for each in _read_from_ps("-A")}.values())
    require_own_ids()
    found: dict[int, Process | None] = {}
    for _ in range(_MAX_LISTINGS):
        listed = {int(each.name) for each in _PROC.iterdir() if each.name.isdigit()}
        new = {pid: read(pid) for pid in sorted(listed - found.keys(), reverse=True)}
        found |= new
        # A process that ended before it was read may have left a child that is not listed yet.
        if all(each and each.running for each in new.values()):
            break
    return [each for each in found.values() if each]


def own_children() -> list[int]:
    """Return the ids of this process's children, or nothing if the kernel does not list them."""
    with suppress(FileNotFoundError):
        return [int(pid) for pid in (_PROC / "thread-self/children").read_bytes().split()]
    return []


def environment(pid: int) -> list[bytes]:
    """Return the process's `NAME=value` entries. Off Linux, its arguments are among them."""
    if not ON_LINUX:
        return _ps("eww", "-o", "command=", "-p", str(pid)).split()
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
        return (_PROC / f"{pid}/environ").read_bytes().split(b"\0")
    return []


def _read_from_proc(pid: int) -> Process | None:
    # The fields are numbered as in proc(5). Field 2 is a name in brackets that may contain any
    # character, so the split starts after its last bracket.
    words = (_PROC / f"{pid}/stat").read_bytes().rpartition(b")")[2].split()
    field = dict(enumerate(words, start=3))
    if not field:
        return None
    return Process(
        pid=pid,
        birth=f"{_boot_id()}+{int(field[22])}",
        parent=int(field[4]),
        group=int(field[5]),
        session=int(field[6]),
        # Linux shows a process as a zombie once its first thread has exited, even if other threads
        # still run.
        running=field[3] not in (b"Z", b"X") or int(field[20]) > 1,
        mark=_read_mark(pid),
    )


def _read_mark(pid: int) -> int | None:
    with suppress(PermissionError):
        limit = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
        return limit if limit in MARKS else None
    return None


@cache
def _boot_id() -> str:
    with suppress(FileNotFoundError):
        return (_PROC / "sys/kernel/random/boot_id").read_text().strip()
    return ""


def _read_from_ps(*selection: str) -> list[Process]:
    found = []
    columns = (f"-o{name}=" for name in ("pid", "ppid", "pgid", "stat", "lstart"))
    for line in _ps(*selection, *columns).decode().splitlines():
        pid, parent, group, state, birth = line.strip().split(maxsplit=4)
        with suppress(ProcessLookupError, PermissionError):
            session = os.getsid(int(pid))
            running = not state.startswith("Z")
            found.append(Process(int(pid), birth, int(parent), int(group), session, running))
    return found


def _ps(*arguments: str) -> bytes:
    variables = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
    return subprocess.run(["ps", *arguments], env=variables, capture_output=True).stdout.strip()
