"""What a measurement yields."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
    seconds: float = 0
    requests: int = 0

    @classmethod
    @contextmanager
    def of(cls, count: int, stage: Stage, site: Site) -> Iterator[Self]:
        cost, cpu, began, requests = cls(count), stage.cpu_seconds(), time.monotonic(), site.calls()
        yield cost
        cost.cpu_seconds = stage.cpu_seconds() - cpu
        cost.seconds = time.monotonic() - began
        cost.requests = site.calls() - requests

    @property
    def cpu_ms(self) -> float:
        return self.cpu_seconds * 1000 / self.count

    @property
    def rate(self) -> float:
        return self.count / self.seconds
