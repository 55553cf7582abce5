"""An Octopus emulator in a process of its own, so that its CPU time is nobody else's."""

from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from typing import Any

from pcm.emulators.octopus import OctopusEmulator


class Site:
    def __init__(self, run_for: float | None) -> None:
        self._emulator = OctopusEmulator(run_for=run_for).start()
        self._emulator.balance = 10**9

    def settings(self) -> dict[str, Any]:
        return self._emulator.settings()

    def calls(self, operation: str | None = None) -> int:
        calls = self._emulator.calls
        return calls[operation] if operation else calls.total()

    def created_at(self) -> list[float]:
        return [job.created_at for job in self._emulator.jobs()]

    def hang(self) -> None:
        self._emulator.faults.hang = True


class _Host(BaseManager):
    pass


_Host.register("Site", Site)


@contextmanager
def emulated(run_for: float | None) -> Iterator[Site]:
    """Its jobs run for so many seconds, or for ever."""
    with _Host(ctx=get_context("spawn")) as host:
        yield host.Site(run_for)  # type: ignore[attr-defined]
