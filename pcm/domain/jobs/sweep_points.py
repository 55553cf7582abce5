"""The points of a sweep, in a form that is light enough to compare ten thousand of them at once.

A point's parameters follow from its position in the grid, so no job's document has to be read.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pcm.domain.billing.total_cost import TotalCost
from pcm.domain.jobs.sweeps import Grid, SweepRecord
from pcm.domain.states import JobState

_LOWER_IS_BETTER = re.compile(
    r"loss|error|perplexity|latency"
    r"|(?<![a-z])(err|ppl|[wc]er|r?mse|mae|nll|fid|time|cost)(?![a-z])"
)


class PointResult(NamedTuple):
    """One position in the grid, with its latest job."""

    point: int
    job_id: str
    state: JobState
    value: float | None
    """The metric that is being compared, if the job has ended and has it."""
    collecting: bool
    """Whether the job's outputs, and so its metrics, are being collected."""
    uncollected_on: str | None
    """The platform that the job ended on, if nobody has asked for its outputs."""


@dataclass(frozen=True)
class Parameter:
    """A parameter that has more than one value."""

    name: str
    values: tuple[str, ...]
    stride: int
    """How many points in a row have the same value."""

    def index_at(self, point: int) -> int:
        return point // self.stride % len(self.values)

    def value_at(self, point: int) -> str:
        return self.values[self.index_at(point)]

    @cached_property
    def numbers(self) -> tuple[float, ...] | None:
        """The values as numbers, or None unless each is a finite one."""
        try:
            numbers = tuple(map(float, self.values))
        except ValueError:
            return None
        return numbers if all(map(math.isfinite, numbers)) else None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A whole sweep, with the value of one metric at each point."""

    sweep: SweepRecord
    parameters: Sequence[Parameter]
    points: Sequence[PointResult]
    """They are in the order of the grid."""
    metric: str | None
    metric_names: Sequence[str]
    """The metrics that its first few jobs reported, if the reader may read outputs."""
    uncollected: Sequence[str]
    """The ended jobs whose metrics PCM would have if somebody asked for their outputs."""
    charged: TotalCost
    """What its ended attempts have cost, including those of jobs that retries have replaced."""

    @cached_property
    def counts(self) -> dict[JobState, int]:
        counts = Counter(each.state for each in self.points)
        return {state: counts[state] for state in JobState if counts[state]}

    @property
    def active(self) -> int:
        return sum(count for state, count in self.counts.items() if not state.final)

    @cached_property
    def collecting(self) -> int:
        return sum(each.collecting for each in self.points)

    def ranked(self, *, highest: bool) -> list[PointResult]:
        """Return the points that have the metric, the best first. Equals keep the grid's order."""
        measured = (each for each in self.points if each.value is not None)
        return sorted(measured, key=lambda each: each.value or 0, reverse=highest)


def varied_parameters(grid: Grid) -> list[Parameter]:
    """Return the parameters that have several values. The last one varies fastest."""
    found, stride = [], 1
    for name, values in reversed(grid):
        if len(values) > 1:
            found.append(Parameter(name, values, stride))
        stride *= len(values)
    return found[::-1]


def is_higher_better(metric: str) -> bool:
    """Guess from a metric's name. Losses, errors and times are better when they are lower."""
    return not _LOWER_IS_BETTER.search(metric.lower())
