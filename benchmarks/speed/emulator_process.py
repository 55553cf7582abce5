"""Runs an Octopus emulator in its own process, so that its CPU time is not counted."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from typing import Any

from pcm.emulators.octopus import OctopusEmulator


class EmulatedPlatform:
    """The emulator's controls, which the benchmarks call through a multiprocessing proxy."""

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

    def copy_first_job(self, names: list[str]) -> list[str]:
        """Add a running copy of the first job under each name, and return the copies' ids."""
        index, ids = self._emulator.training.index, []
        first = next(iter(index.records.values()))
        for name in names:
            job = self._emulator.create_job(name)
            copy = replace(first, job=job, form=replace(first.form, name=name))
            index.store(copy)
            # A record's first summary is slow, which would otherwise delay the first poll.
            ids.append(copy.summary()["id"])
        return ids

    def hang(self) -> None:
        self._emulator.faults.hang = True


class _Manager(BaseManager):
    pass


_Manager.register("EmulatedPlatform", EmulatedPlatform)


@contextmanager
def emulated_platform(run_for: float | None) -> Iterator[EmulatedPlatform]:
    """Start an emulator whose jobs run for `run_for` seconds, or for ever if that is None."""
    with _Manager(ctx=get_context("spawn")) as manager:
        yield manager.EmulatedPlatform(run_for)  # type: ignore[attr-defined]
