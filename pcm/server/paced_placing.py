"""Wakes the scheduler at most ten times a second, however fast jobs are submitted.

A wake-up takes a transaction and a message, and makes a worker run a placing pass. The first job
after a quiet spell is announced at once. Jobs that follow it closely share one later wake-up.
"""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from pcm.domain.duties import Duty, WakeUp
from pcm.services.shared.context import Context

GAP_SECONDS = 0.1
_PLACE = WakeUp(Duty.PLACE)


class Pacer:
    """Calls a function after each request for it. Requests that are close together share a call."""

    def __init__(self, call: Callable[[], None], gap_seconds: float) -> None:
        self._call, self._gap_seconds = call, gap_seconds
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._next_call_at = 0.0
        self._timer: threading.Timer | None = None

    def request(self) -> None:
        """Make the call now, or else from another thread once the gap has passed."""
        with self._lock:
            if self._timer:
                return
            if (wait := self._next_call_at - time.monotonic()) > 0:
                timer = threading.Timer(wait, self.flush)
                timer.start()
                self._timer = timer
                return
            self._next_call_at = time.monotonic() + self._gap_seconds
        self._call()

    def flush(self) -> None:
        """Make the call that has been put off, if any, or wait for it to end if it has begun."""
        with self._flushing:
            with self._lock:
                timer, self._timer = self._timer, None
                self._next_call_at = time.monotonic() + self._gap_seconds
            if timer:
                timer.cancel()
                self._call()


@dataclass(frozen=True)
class _PacedContext(Context):
    placing: Pacer = field(kw_only=True)

    def wake(self, work: Iterable[WakeUp]) -> None:
        wanted = set(work)
        # No other duty is put off, because a caller may be waiting for it, as for a log.
        super().wake(wanted - {_PLACE})
        if _PLACE in wanted:
            self.placing.request()

    def close(self) -> None:
        self.placing.flush()
        super().close()


def with_paced_placing(context: Context) -> Context:
    placing = Pacer(partial(context.wake, [_PLACE]), GAP_SECONDS)
    return _PacedContext(**vars(context), placing=placing)
