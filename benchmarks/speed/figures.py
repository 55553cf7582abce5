"""What a measurement yields."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from operator import add
from typing import Self

from benchmarks.speed.site import Site
from benchmarks.speed.stage import Stage


@dataclass(frozen=True)
class Figure:
    measure: str
    result: str
    target: str = ""
    met: bool | None = None

    def row(self) -> str:
        verdict = {None: "", True: "met", False: "**missed**"}[self.met]
        return f"| {self.measure} | {self.result} | {self.target} | {verdict} |"


@dataclass
class Cost:
    """Of doing `count` things."""

    count: int
    cpu_seconds: float = 0
    sender_seconds: float = 0
    """The CPU time of this process, which submits the jobs."""
    seconds: float = 0
    requests: int = 0
    creating_seconds: float = 0
    """Until the platform had its last create."""

    @classmethod
    @contextmanager
    def of(cls, count: int, stage: Stage, site: Site) -> Iterator[Self]:
        cost, cpu, began, requests = cls(count), stage.cpu_seconds(), time.time(), site.calls()
        own = time.process_time()
        yield cost
        cost.sender_seconds = time.process_time() - own
        cost.cpu_seconds = stage.cpu_seconds() - cpu
        cost.seconds = time.time() - began
        cost.creating_seconds = max(site.created_at(), default=began) - began
        cost.requests = site.calls() - requests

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
