"""Waits for another process to change the database."""

import time
from collections.abc import Iterator

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5


def poll_until(timeout: float | None) -> Iterator[None]:
    """Yield at once, and then after growing pauses until `timeout` seconds have passed."""
    began, pause = time.monotonic(), _FIRST_PAUSE
    while True:
        yield
        left = pause if timeout is None else began + timeout - time.monotonic()
        if left <= 0:
            return
        time.sleep(min(pause, left))
        pause = min(pause * 1.3, _LONGEST_PAUSE)
