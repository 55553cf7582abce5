"""Counts and times the calls that a worker makes to an adapter."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from pcm import platforms
from pcm.domain.monitoring.counters import CALL_TIME, CALLS, Key
from pcm.services.shared.measurements import Measurements
from pcm.services.worker.lease_check import Withheld

# The `outcome` label of a failed call is the first entry that matches its error, or else `error`.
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
# The first two never call the platform. The time of the others depends on the size of the files.
_UNTIMED_METHODS = ("close", "scope", "stage", "collect")


class Stopwatch(threading.local):
    """A clock for each thread that leaves out the time spent waiting for the rate limit."""

    _paused = 0.0

    def read(self) -> float:
        return time.monotonic() - self._paused

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)
        self._paused += seconds


class TimedAdapter:
    """A proxy for an adapter. It times each call, with the method's name as the `operation`."""

    def __init__(
        self, adapter: object, platform: str, stopwatch: Stopwatch, measurements: Measurements
    ) -> None:
        self._adapter, self._platform = adapter, platform
        self._stopwatch, self._measurements = stopwatch, measurements

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._adapter, name)
        return (
            partial(self._time, name, attribute)
            if callable(attribute) and name not in _UNTIMED_METHODS
            else attribute
        )

    def _time(self, operation: str, method: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        began = self._stopwatch.read()
        try:
            answer = method(*args, **named)
        except Withheld:
            raise
        except Exception as error:
            matching = (word for kind, word in OUTCOMES.items() if isinstance(error, kind))
            self._count(operation, next(matching, "error"), began)
            raise
        self._count(operation, "ok", began)
        return answer

    def _count(self, operation: str, outcome: str, began: float) -> None:
        amounts = CALL_TIME.observe(self._platform, operation, self._stopwatch.read() - began)
        self._measurements.add({**amounts, Key(CALLS, self._platform, operation, outcome): 1})
