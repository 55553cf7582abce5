"""Looks into a shared folder during a poll, which a mount that hangs must not hold up."""

import threading
from collections.abc import Callable

_PATIENCE_SECONDS = 2


class Glances:
    """Runs each look in a thread. While one is overdue, no other is begun."""

    def __init__(self) -> None:
        self._overdue: threading.Thread | None = None

    def __call__(self, look: Callable[[], bool]) -> bool:
        """Return the look's answer, or False if it has none in time."""
        if self._overdue and self._overdue.is_alive():
            return False
        answers: list[bool] = []
        # A thread that waits for a mount cannot be ended, so it must not delay the worker's exit.
        thread = threading.Thread(target=lambda: answers.append(look()), daemon=True)
        thread.start()
        thread.join(_PATIENCE_SECONDS)
        if thread.is_alive():
            self._overdue = thread
        return any(answers)
