"""Lets a demo wait for its next step, and notice Ctrl-C meanwhile."""

import signal
import time
from collections.abc import Callable

from pcm.cli.errors import Interrupted
from pcm.domain.errors import WaitTimeout

FRAME_SECONDS = 0.2
_STEP_TIMEOUT_SECONDS = 90


class Signals:
    """Records that a signal has arrived. Raising from the handler could interrupt the clean-up."""

    def __init__(self) -> None:
        self.received = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._record)

    def raise_if_received(self) -> None:
        if self.received:
            raise Interrupted("interrupted; the demo leaves nothing behind")

    def _record(self, *_: object) -> None:
        self.received = True


def run_step(is_over: Callable[[], object], next_frame: Callable[[], None]) -> None:
    give_up_at = time.monotonic() + _STEP_TIMEOUT_SECONDS
    next_frame()
    while not is_over():
        if time.monotonic() > give_up_at:
            raise WaitTimeout(f"timed out: the demo has been stuck for {_STEP_TIMEOUT_SECONDS} s")
        next_frame()
