"""A file that a worker or beat keeps touching, for liveness probes.

It speaks of one process and needs no server, so an outage elsewhere restarts nothing.
"""

import logging
import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from pcm.domain.errors import InvalidInput
from pcm.domain.monitoring.health import LONGEST_DELAY, ComponentHealth, Condition

log = logging.getLogger(__name__)

VARIABLE = "PCM_PULSE_FILE"
INTERVAL_SECONDS = 2


def check() -> ComponentHealth:
    if not (name := os.environ.get(VARIABLE)):
        raise InvalidInput(f"{VARIABLE} is not set; give this command and the worker the same")
    try:
        touched_at = datetime.fromtimestamp(Path(name).stat().st_mtime, UTC)
    except OSError as error:
        return ComponentHealth(
            "pulse", Condition.DOWN, None, f"cannot read {name}: {error.strerror}"
        )
    if datetime.now(UTC) - touched_at > LONGEST_DELAY:
        return ComponentHealth(
            "pulse", Condition.DOWN, touched_at, "the process has ended or is stuck"
        )
    return ComponentHealth("pulse", Condition.OK, touched_at)


class LivenessFile:
    """It goes on while the process's main loop turns, or is waiting for the broker."""

    def __init__(self) -> None:
        self._turned = threading.Event()
        self._waiting = True

    def start(self) -> None:
        if name := os.environ.get(VARIABLE):
            threading.Thread(
                target=self._run, args=(Path(name),), name="pulse", daemon=True
            ).start()

    def turn(self) -> None:
        self._waiting = False
        self._turned.set()

    def wait_for_broker(self) -> None:
        self._waiting = True

    def touch(self, path: Path) -> None:
        if self._waiting or self._turned.is_set():
            self._turned.clear()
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
