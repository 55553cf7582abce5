"""The results of the benchmarks: what some work cost, and the table rows that report it."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from operator import add
from typing import Self

from benchmarks.speed.emulator_process import EmulatedPlatform, Fleet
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
    cpu_by_role: Counter[str] = field(default_factory=Counter)
    """The CPU seconds of each kind of process, such as "beat" or "PostgreSQL"."""
    sender_seconds: float = 0
    """The CPU time of this process, which submits the jobs."""
    seconds: float = 0
    requests: int = 0
    creating_seconds: float = 0
    """The time from the start until the platform received its last create."""

    @classmethod
    @contextmanager
    def measure(
        cls, count: int, testbed: Testbed, emulator: EmulatedPlatform | Fleet
    ) -> Iterator[Self]:
        """Measure the `with` block. The yielded cost is filled in when the block ends."""
        cost, cpu, began, requests = (
            cls(count),
            testbed.cpu_seconds_by_role(),
            time.time(),
            emulator.calls(),
        )
        sender_cpu = time.process_time()
        yield cost
        cost.sender_seconds = time.process_time() - sender_cpu
        cost.cpu_by_role.update(testbed.cpu_seconds_by_role())
        cost.cpu_by_role.subtract(cpu)
        cost.seconds = time.time() - began
        cost.creating_seconds = max(emulator.created_at(), default=began) - began
        cost.requests = emulator.calls() - requests

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(add, vars(self).values(), vars(other).values()))

    def beyond(self, idle: "Cost") -> "Cost":
        """Return this cost without the CPU time that would have been used anyway."""
        times = self.seconds / idle.seconds
        anyway = Counter({role: cpu * times for role, cpu in idle.cpu_by_role.items()})
        return replace(self, cpu_by_role=self.cpu_by_role - anyway)

    def breakdown(self) -> str:
        """Return each kind of process's share of the CPU time, largest first."""
        used = +self.cpu_by_role
        return ", ".join(f"{role} {cpu / used.total():.0%}" for role, cpu in used.most_common())

    def core_share_text(self) -> str:
        parts = self.cpu_by_role.most_common()
        shares = ", ".join(f"{role} {cpu / self.seconds:.1%}" for role, cpu in parts)
        return f"{self.core_share:.1%} of a core: {shares}"

    @property
    def cpu_seconds(self) -> float:
        return self.cpu_by_role.total()

    @property
    def core_share(self) -> float:
        return self.cpu_seconds / self.seconds

    @property
    def cpu_ms(self) -> float:
        return self.cpu_seconds * 1000 / self.count

    @property
    def with_sender_ms(self) -> float:
        return (self.cpu_seconds + self.sender_seconds) * 1000 / self.count

    @property
    def rate(self) -> float:
        return self.count / self.seconds
