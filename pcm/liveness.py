"""Keeps and checks the file that a worker or beat touches for liveness probes.

The file describes one process, and checking it needs no server. An outage of the database or the
broker therefore does not make a supervisor restart healthy processes.
"""

import logging
import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from pcm.domain.errors import InvalidInput
from pcm.domain.monitoring.health import STALLED_AFTER, ComponentHealth, Condition

log = logging.getLogger(__name__)

VARIABLE = "PCM_PULSE_FILE"
INTERVAL_SECONDS = 2


def check() -> ComponentHealth:
    """Return the health of the process whose file `PCM_PULSE_FILE` names."""
    if not (name := os.environ.get(VARIABLE)):
        raise InvalidInput(f"{VARIABLE} is not set; give this command the same value as the worker")
    try:
        touched_at = datetime.fromtimestamp(Path(name).stat().st_mtime, UTC)
    except OSError as error:
        return ComponentHealth(
            "pulse", Condition.DOWN, None, f"cannot read {name}: {error.strerror}"
        )
    if datetime.now(UTC) - touched_at > STALLED_AFTER:
        return ComponentHealth(
            "pulse", Condition.DOWN, touched_at, "the process has ended or is stuck"
        )
    return ComponentHealth("pulse", Condition.OK, touched_at)


class LivenessFile:
    """Touches the file for as long as the process's main loop runs or waits for the broker."""

    def __init__(self) -> None:
        self._loop_ran = threading.Event()
        self._waiting_for_broker = True

    def start(self) -> None:
        """Start the thread that touches the file, unless `PCM_PULSE_FILE` is unset."""
        if name := os.environ.get(VARIABLE):
            threading.Thread(
                target=self._run, args=(Path(name),), name="liveness", daemon=True
            ).start()

    def record_loop(self) -> None:
        """Record that the main loop has run once more."""
        self._waiting_for_broker = False
        self._loop_ran.set()

    def record_waiting_for_broker(self) -> None:
        """Record that the main loop is waiting for the broker, and so is not stuck."""
        self._waiting_for_broker = True

    def touch(self, path: Path) -> None:
        """Touch the file if the loop has run since the last call, or is waiting for the broker."""
        if self._waiting_for_broker or self._loop_ran.is_set():
            self._loop_ran.clear()
            path.touch()

    def _run(self, path: Path) -> None:
        failing = False
        while True:
            try:
                self.touch(path)
                failing = False
            except OSError as error:
                if not failing:
                    log.warning("cannot touch %s (%s): %s", path, VARIABLE, error.strerror)
                failing = True
            time.sleep(INTERVAL_SECONDS)
