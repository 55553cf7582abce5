"""A job's processes, told apart from strangers that were later given the same ids.

The supervisor loads this module, so it imports the standard library only.
"""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MARK = "PCM_REMOTE_NAME"
"""The variable that holds the job's name in each of its processes."""

_PROC = Path("/proc")
_HAS_PROC = (_PROC / "self/stat").exists()


class Session(NamedTuple):
    """A job's process group, and those that programs such as `timeout` split off from it."""

    leader: int
    birth: str | None

    @classmethod
    def led_by(cls, pid: int) -> "Session":
        return cls(pid, _birth(pid))

    def members(self) -> list[int]:
        """The processes that still run. Zombies do not count: some hosts never reap them."""
        # One scan misses a process that forks and exits while it is under way.
        return self._scan() or self._scan()

    def runs_job(self, name: str) -> bool:
        """Whether the job still runs here, however long ago the leader's id was noted."""
        if not self.members():
            return False
        if birth := _birth(self.leader):
            return birth == self.birth
        mark = f"{MARK}={name}".encode()
        return any(mark in _environment(pid) for pid in self.members())

    def terminate(self) -> None:
        self._send(signal.SIGTERM)
        # A suspended process acts on SIGTERM only once it runs again.
        self._send(signal.SIGCONT)

    def kill(self) -> None:
        self._send(signal.SIGKILL)

    def _send(self, number: signal.Signals) -> None:
        groups = set()
        for pid in self.members():
            with suppress(ProcessLookupError):
                groups.add(os.getpgid(pid))
        # The shell goes first, or it would start its next command when the current one dies.
        for group in sorted(groups, key=lambda group: group != self.leader):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    def _scan(self) -> list[int]:
        members = []
        for pid in _pids():
            with suppress(ProcessLookupError, PermissionError):
                if os.getsid(pid) == self.leader and _runs(pid):
                    members.append(pid)
        return members


def _pids() -> list[int]:
    names = (entry.name for entry in _PROC.iterdir()) if _HAS_PROC else _ps("-Ao", "pid=").split()
    return [int(name) for name in names if name.isdigit()]


def _runs(pid: int) -> bool:
    if not _HAS_PROC:
        return _ps("-p", str(pid), "-o", "stat=")[:1] not in (b"", b"Z")
    stat = _stat(pid)
    # A process shows as a zombie as soon as its first thread has exited.
    return stat is not None and (stat.state != b"Z" or stat.threads > 1)


def _birth(pid: int) -> str | None:
    if not _HAS_PROC:
        return _ps("-p", str(pid), "-o", "lstart=").decode() or None
    stat = _stat(pid)
    boot = _read(_PROC / "sys/kernel/random/boot_id").decode().strip()
    return f"{boot}+{stat.start_ticks}" if stat else None


def _environment(pid: int) -> list[bytes]:
    if not _HAS_PROC:
        return _ps("eww", "-o", "command=", "-p", str(pid)).split()
    try:
        return _read(_PROC / f"{pid}/environ").split(b"\0")
    except PermissionError:
        return []


class _Stat(NamedTuple):
    state: bytes
    threads: int
    start_ticks: int


def _stat(pid: int) -> _Stat | None:
    # Fields 3, 20 and 22 of proc(5). Field 2 is a name in brackets, which may hold anything.
    fields = _read(_PROC / f"{pid}/stat").rpartition(b")")[2].split()
    return _Stat(fields[0], int(fields[17]), int(fields[19])) if fields else None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return b""


def _ps(*arguments: str) -> bytes:
    fixed = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
    return subprocess.run(["ps", *arguments], env=fixed, capture_output=True).stdout.strip()
