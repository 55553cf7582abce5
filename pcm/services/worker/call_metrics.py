"""Counting and timing the calls that a worker makes to an adapter."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from pcm import platforms
from pcm.domain.monitoring.counters import CALL_TIME, CALLS, Key
from pcm.services.shared.measurements import Measurements

# The first that fits. The others, and an adapter's own faults, are `error`.
OUTCOMES = {
    platforms.Rejected: "rejected",
    platforms.NoCapacity: "no_capacity",
    platforms.NameTaken: "name_taken",
    platforms.NoSuchJob: "no_such_job",
    platforms.OutcomeUnknown: "unknown",
    platforms.Throttled: "throttled",
    platforms.BadCredentials: "credentials_rejected",
    platforms.Unavailable: "unreachable",
}
_LOCAL = ("close", "scope")


class Withheld(platforms.Unreachable):
    """PCM itself kept a request from leaving. It says nothing about the platform."""


class Stopwatch(threading.local):
    """Each thread's own clock, which stands still while the rate limit holds that thread back."""

    _paused = 0.0

    def read(self) -> float:
        return time.monotonic() - self._paused

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)
        self._paused += seconds


class TimedAdapter:
    """Stands in for an adapter. Each of its methods is an operation in the metrics."""

    def __init__(
        self, adapter: object, platform: str, stopwatch: Stopwatch, measurements: Measurements
    ) -> None:
        self._adapter, self._platform = adapter, platform
        self._stopwatch, self._measurements = stopwatch, measurements

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._adapter, name)
        return partial(self._time, name, found) if callable(found) and name not in _LOCAL else found

    def _time(self, operation: str, method: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        began = self._stopwatch.read()
        try:
            answer = method(*args, **named)
        except Withheld:
            raise
        except Exception as error:
            fitting = (word for kind, word in OUTCOMES.items() if isinstance(error, kind))
            self._count(operation, next(fitting, "error"), began)
            raise
        self._count(operation, "ok", began)
        return answer

    def _count(self, operation: str, outcome: str, began: float) -> None:
        amounts = CALL_TIME.observe(self._platform, operation, self._stopwatch.read() - began)
        self._measurements.add({**amounts, Key(CALLS, self._platform, operation, outcome): 1})
