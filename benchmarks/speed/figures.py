"""The results of the benchmarks: what some work cost, and the table rows that report it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from operator import add
from typing import Self

from benchmarks.speed.emulator_process import EmulatedPlatform
from benchmarks.speed.testbed import Testbed


@dataclass(frozen=True)
class Figure:
    """One row of the results table. `met` is None for a figure that has no target."""

    measure: str
    result: str
    target: str = ""
    met: bool | None = None

    def row(self) -> str:
        verdict = {None: "", True: "met", False: "**missed**"}[self.met]
        return f"| {self.measure} | {self.result} | {self.target} | {verdict} |"


@dataclass
class Cost:
    """The CPU time, elapsed time and platform requests that `count` jobs or status reads took."""

    count: int
    cpu_seconds: float = 0
    sender_seconds: float = 0
    """The CPU time of this process, which submits the jobs."""
    seconds: float = 0
    requests: int = 0
    creating_seconds: float = 0
    """The time from the start until the platform received its last create."""

    @classmethod
    @contextmanager
    def measure(cls, count: int, testbed: Testbed, emulator: EmulatedPlatform) -> Iterator[Self]:
        """Measure the `with` block. The yielded cost is filled in when the block ends."""
        cost, cpu, began, requests = (
            cls(count),
            testbed.cpu_seconds(),
            time.time(),
            emulator.calls(),
        )
        sender_cpu = time.process_time()
        yield cost
        cost.sender_seconds = time.process_time() - sender_cpu
        cost.cpu_seconds = testbed.cpu_seconds() - cpu
        cost.seconds = time.time() - began
        cost.creating_seconds = max(emulator.created_at(), default=began) - began
        cost.requests = emulator.calls() - requests

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(add, astuple(self), astuple(other)))

    @property
    def cpu_ms(self) -> float:
        return self.cpu_seconds * 1000 / self.count

    @property
    def with_sender_ms(self) -> float:
        return (self.cpu_seconds + self.sender_seconds) * 1000 / self.count

    @property
    def rate(self) -> float:
        return self.count / self.seconds
