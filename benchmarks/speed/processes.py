"""Reads the CPU time and memory of other processes from Linux's /proc."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def cpu_seconds(pids: Iterable[int]) -> float:
    """Return the CPU time of these processes and all their descendants, including ended ones."""
    return sum(map(_ticks, pids)) / os.sysconf("SC_CLK_TCK")


def exact_cpu_seconds(pid: int) -> float:
    """Return the CPU time of one running process, to the nanosecond."""
    # This is the clock that the C library's `clock_getcpuclockid` returns.
    return time.clock_gettime(~pid << 3 | 2)


def resident_mb(pid: int, *, peak: bool = False) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) * 1024 / 1e6


def _ticks(pid: int) -> int:
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        total += sum(map(int, fields[11:15]))
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        total += sum(_ticks(int(child)) for child in children)
    return total
