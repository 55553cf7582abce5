"""Waits for another process to change the database.

A service that waits for a worker is a generator, which yields the seconds to pause between its
transactions. A direct client sleeps through the pauses, with `block_on`. The server awaits them, so
that a waiting caller occupies no thread.
"""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
Waiting = Generator[float, None, T]

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5


def pauses(timeout: float | None) -> Iterator[float]:
    """Yield 0, and then growing pauses, in seconds, until `timeout` seconds have passed."""
    began, pause = time.monotonic(), _FIRST_PAUSE
    yield 0
    while (left := pause if timeout is None else began + timeout - time.monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 1.3, _LONGEST_PAUSE)


def poll_until(timeout: float | None) -> Iterator[None]:
    """Yield at once, and then after growing pauses until `timeout` seconds have passed."""
    for pause in pauses(timeout):
        if pause:
            time.sleep(pause)
        yield


def block_on(waiting: Waiting[T]) -> T:
    """Run a waiting service to its end in this thread, and return its result."""
    with closing(waiting):
        while True:
            try:
                pause = next(waiting)
            except StopIteration as end:
                result: T = end.value
                return result
            if pause:
                time.sleep(pause)
