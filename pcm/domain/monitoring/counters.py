"""Counters and histograms for the metrics. Every process adds to totals in the database."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

CALLS = "calls"
"""The counter of calls to platforms, by operation and outcome."""
ENDED = "ended"
"""The counter of jobs that have ended, by final state."""
_SUM, _INFINITY = "sum", "+Inf"


class Key(NamedTuple):
    """Identifies one stored total. A field that does not apply is an empty string."""

    metric: str
    platform: str
    operation: str
    part: str
    """A counter's outcome or state, or a histogram's bucket or `sum`."""


@dataclass(frozen=True)
class Histogram:
    """A histogram of durations in seconds.

    The stored buckets are not cumulative, so an observation changes only two totals: its own bucket
    and the sum.
    """

    metric: str
    bounds: tuple[float, ...]

    def observe(self, platform: str, operation: str, seconds: float) -> dict[Key, float]:
        """Return the amounts to add to the totals for one observation."""
        index = bisect_left(self.bounds, seconds)
        bucket = str(self.bounds[index]) if index < len(self.bounds) else _INFINITY
        return {
            Key(self.metric, platform, operation, bucket): 1,
            Key(self.metric, platform, operation, _SUM): seconds,
        }

    def read(
        self, totals: Mapping[Key, float], platform: str, operation: str
    ) -> tuple[list[tuple[str, float]], float]:
        """Return the cumulative count for each upper bound, and the sum of all observations."""
        buckets, cumulative = [], 0.0
        for bucket in (*map(str, self.bounds), _INFINITY):
            cumulative += totals.get(Key(self.metric, platform, operation, bucket), 0)
            buckets.append((bucket, cumulative))
        return buckets, totals.get(Key(self.metric, platform, operation, _SUM), 0)


CALL_TIME = Histogram("call_time", (0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0))
QUEUE_WAIT = Histogram("queue_wait", (1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14400.0, 86400.0))
