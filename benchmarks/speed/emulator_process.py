"""Runs Octopus emulators in processes of their own, so that their CPU time is not counted."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import cycle
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from typing import Any

from pcm.emulators.octopus import OctopusEmulator

_FLEET_PROCESSES = 2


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

    def times(self, job_id: str) -> tuple[float, float | None]:
        """Return when a job was created and when it ended."""
        job = self._emulator.job(job_id)
        return job.created_at, job.ended_at

    def offer(self, specs: list[dict[str, Any]]) -> None:
        self._emulator.specs = specs

    def finish(self, job_id: str) -> None:
        self._emulator.finish(job_id)

    def fail(self, job_id: str) -> None:
        self._emulator.finish(job_id, "failed", 1)

    def start_logging(self, job_ids: list[str], seconds: int) -> None:
        """Have each job write a line a second for this long. A line has its number and its time."""

        def write() -> None:
            for step in range(seconds):
                for job_id in job_ids:
                    line = f"step {step} of {job_id} at {time.time():.3f}: loss 0.6931, lr 1e-4\n"
                    self._emulator.write_log(job_id, line.encode())
                    time.sleep(1 / len(job_ids))

        threading.Thread(target=write, daemon=True).start()

    def hang(self) -> None:
        self._emulator.faults.hang = True


@dataclass(frozen=True)
class Fleet:
    """Several emulators, by the names of their platforms."""

    platforms: Mapping[str, EmulatedPlatform]

    def calls(self, operation: str | None = None) -> int:
        return sum(platform.calls(operation) for platform in self.platforms.values())

    def created_at(self) -> list[float]:
        return [at for platform in self.platforms.values() for at in platform.created_at()]


class _Manager(BaseManager):
    pass


_Manager.register("EmulatedPlatform", EmulatedPlatform)


@contextmanager
def emulated_platform(run_for: float | None) -> Iterator[EmulatedPlatform]:
    """Start an emulator whose jobs run for `run_for` seconds, or for ever if that is None."""
    with _Manager(ctx=get_context("spawn")) as manager:
        yield manager.EmulatedPlatform(run_for)  # type: ignore[attr-defined]


@contextmanager
def emulated_fleet(
    specs: Mapping[str, list[dict[str, Any]]], run_for: float | None
) -> Iterator[Fleet]:
    """Start an emulator for each platform in `specs`. They share a few processes."""
    with ExitStack() as stack:
        managers: list[Any] = [
            stack.enter_context(_Manager(ctx=get_context("spawn"))) for _ in range(_FLEET_PROCESSES)
        ]
        platforms = {}
        for name, manager in zip(specs, cycle(managers)):
            platforms[name] = manager.EmulatedPlatform(run_for)
            platforms[name].offer(specs[name])
        yield Fleet(platforms)
