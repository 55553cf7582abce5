"""Finds and signals a job's processes, but never unrelated ones that reuse their ids.

The supervisor loads this module, so it may import only the standard library.
"""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

NAME_VARIABLE = "PCM_REMOTE_NAME"
"""The environment variable that contains the job's name in each of its processes."""

_PROC = Path("/proc")
_HAS_PROC = (_PROC / "self/stat").exists()


class Session(NamedTuple):
    """A job's POSIX session.

    It covers the job's process group, and any group that a program such as `timeout` splits off.
    The field names are the keys of `session.json`.
    """

    leader: int
    birth: str | None
    """When the leader started. This tells it from a later process with the same id."""

    @classmethod
    def led_by(cls, pid: int) -> "Session":
        return cls(pid, _start_time(pid))

    def members(self) -> list[int]:
        """Return the ids of the processes that still run.

        Zombies are left out, because some hosts never reap them.
        """
        # A scan can miss a process that forks and exits during it, so an empty result is checked
        # again.
        return self._scan() or self._scan()

    def runs_job(self, name: str) -> bool:
        """Return whether the job still runs in this session, even if ids have since been reused.

        While the leader lives, its start time decides. After that, one of the remaining processes
        must have the job's name in its environment.
        """
        if not self.members():
            return False
        if birth := _start_time(self.leader):
            return birth == self.birth
        marker = f"{NAME_VARIABLE}={name}".encode()
        return any(marker in _environment(pid) for pid in self.members())

    def terminate(self) -> None:
        self._send_signal(signal.SIGTERM)
        # A suspended process acts on SIGTERM only once it runs again.
        self._send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self._send_signal(signal.SIGKILL)

    def _send_signal(self, number: signal.Signals) -> None:
        groups = set()
        for pid in self.members():
            with suppress(ProcessLookupError):
                groups.add(os.getpgid(pid))
        # The shell is signalled first. Otherwise it would start its next command when the current
        # one died.
        for group in sorted(groups, key=lambda group: group != self.leader):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    def _scan(self) -> list[int]:
        members = []
        for pid in _all_pids():
            with suppress(ProcessLookupError, PermissionError):
                if os.getsid(pid) == self.leader and _is_running(pid):
                    members.append(pid)
        return members


def _all_pids() -> list[int]:
    names = (entry.name for entry in _PROC.iterdir()) if _HAS_PROC else _ps("-Ao", "pid=").split()
    return [int(name) for name in names if name.isdigit()]


def _is_running(pid: int) -> bool:
    if not _HAS_PROC:
        return _ps("-p", str(pid), "-o", "stat=")[:1] not in (b"", b"Z")
    stat = _read_stat(pid)
    # Linux shows a process as a zombie once its first thread has exited, even if other threads
    # still run.
    return stat is not None and (stat.state != b"Z" or stat.threads > 1)


def _start_time(pid: int) -> str | None:
    """Return a text that identifies when the process started, or None if it does not exist."""
    if not _HAS_PROC:
        return _ps("-p", str(pid), "-o", "lstart=").decode() or None
    stat = _read_stat(pid)
    boot = _read_or_empty(_PROC / "sys/kernel/random/boot_id").decode().strip()
    return f"{boot}+{stat.start_ticks}" if stat else None


def _environment(pid: int) -> list[bytes]:
    """Return the process's `NAME=value` entries. Without /proc, its arguments are among them."""
    if not _HAS_PROC:
        return _ps("eww", "-o", "command=", "-p", str(pid)).split()
    try:
        return _read_or_empty(_PROC / f"{pid}/environ").split(b"\0")
    except PermissionError:
        return []


class _Stat(NamedTuple):
    state: bytes
    threads: int
    start_ticks: int


def _read_stat(pid: int) -> _Stat | None:
    # These are fields 3, 20 and 22 in proc(5). Field 2 is a name in brackets that may contain any
    # character, so the split starts after its last bracket.
    fields = _read_or_empty(_PROC / f"{pid}/stat").rpartition(b")")[2].split()
    return _Stat(fields[0], int(fields[17]), int(fields[19])) if fields else None


def _read_or_empty(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return b""


def _ps(*arguments: str) -> bytes:
    environment = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
    return subprocess.run(["ps", *arguments], env=environment, capture_output=True).stdout.strip()
