"""Limits the wait for files that a platform may still be about to show."""

import threading
import time
from datetime import timedelta

_MOST_REMEMBERED = 100_000


class Patience:
    """Times each wait from when this process first had to wait for that thing.

    The platform's own time for a job's end would not do, because its clock may be a day off.
    """

    def __init__(self, limit: timedelta) -> None:
        self._seconds = limit.total_seconds()
        self._began: dict[str, float] = {}
        self._lock = threading.Lock()

    def lasts(self, subject: str) -> bool:
        """Return whether it is still worth waiting for this."""
        now = time.monotonic()
        with self._lock:
            began = self._began.setdefault(subject, now)
            if len(self._began) > _MOST_REMEMBERED:
                del self._began[next(iter(self._began))]
        return now - began < self._seconds
