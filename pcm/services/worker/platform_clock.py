"""Compares a platform's clock with the database's, although they are read at different times."""

import time
from datetime import datetime, timedelta
from typing import NamedTuple


class ClockReading(NamedTuple):
    """What one clock showed, and this process's `time.monotonic()` at that moment."""

    shown: datetime
    taken_at: float

    @classmethod
    def of(cls, shown: datetime) -> "ClockReading":
        """Return the reading of a clock that shows this time now."""
        return cls(shown, time.monotonic())

    def seconds_ahead_of(self, other: "ClockReading") -> float:
        """Return how far this clock is ahead of the other, or a negative number if it is behind."""
        time_between = timedelta(seconds=self.taken_at - other.taken_at)
        return (self.shown - other.shown - time_between).total_seconds()
