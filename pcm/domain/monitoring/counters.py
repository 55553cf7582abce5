"""Running totals, which every process adds to and the database keeps."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

CALLS = "calls"
"""By operation and outcome."""
ENDED = "ended"
"""By final state."""
_SUM, _ENDLESS = "sum", "+Inf"


class Key(NamedTuple):
    """A name that is absent is empty."""

    metric: str
    platform: str
    operation: str
    part: str


@dataclass(frozen=True)
class Histogram:
    """Stored as a count for each bucket alone, so that an observation adds to two totals."""

    metric: str
    bounds: tuple[float, ...]

    def observe(self, platform: str, operation: str, seconds: float) -> dict[Key, float]:
        index = bisect_left(self.bounds, seconds)
        bucket = str(self.bounds[index]) if index < len(self.bounds) else _ENDLESS
        return {
            Key(self.metric, platform, operation, bucket): 1,
            Key(self.metric, platform, operation, _SUM): seconds,
        }

    def read(
        self, totals: Mapping[Key, float], platform: str, operation: str
    ) -> tuple[list[tuple[str, float]], float]:
        """How many observations were within each bound, and their sum."""
        buckets, within = [], 0.0
        for bucket in (*map(str, self.bounds), _ENDLESS):
            within += totals.get(Key(self.metric, platform, operation, bucket), 0)
            buckets.append((bucket, within))
        return buckets, totals.get(Key(self.metric, platform, operation, _SUM), 0)


CALL_TIME = Histogram("call_time", (0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0))
QUEUE_WAIT = Histogram("queue_wait", (1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14400.0, 86400.0))
