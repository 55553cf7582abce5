"""Limits how many threads of one process run the same duty for the same queue.

Without the limit, the duties of a platform that hangs would take every thread of the worker.
"""

import threading
from collections.abc import Callable

from pcm.domain.duties import WakeUp

_Slot = tuple[WakeUp, int]


class Turns:
    def __init__(self, closing: threading.Event) -> None:
        self._closing = closing
        self._lock = threading.Lock()
        self._rerun_wanted: dict[_Slot, bool] = {}
        """The slots that are in use, and whether another wake-up has arrived for each."""

    def run(self, wake_up: WakeUp, threads: int, action: Callable[[], None]) -> bool:
        """Run the action, or return False if `threads` threads are already running it.

        A wake-up that finds a thread busy is not lost: that thread runs the action once more.
        """
        slots = ((wake_up, number) for number in range(threads))
        slot = next(filter(self._take, slots), None)
        if slot is None:
            return False
        try:
            action()
            while self._keep_for_rerun(slot):
                action()
        except BaseException:
            with self._lock:
                self._rerun_wanted.pop(slot, None)
            raise
        return True

    def _take(self, slot: _Slot) -> bool:
        """Take the slot if it is free. Otherwise ask its thread to run again."""
        with self._lock:
            busy = slot in self._rerun_wanted
            self._rerun_wanted[slot] = busy
            return not busy

    def _keep_for_rerun(self, slot: _Slot) -> bool:
        """Keep the slot if a rerun is wanted. Otherwise free it."""
        with self._lock:
            again = self._rerun_wanted.pop(slot) and not self._closing.is_set()
            if again:
                self._rerun_wanted[slot] = False
            return again
