"""Ties a worker's pulse to the loop that takes its messages."""

from typing import Any

from celery import bootsteps

from pcm.liveness import INTERVAL_SECONDS, LivenessFile


class Liveness(bootsteps.StartStopStep):
    """Celery stops a consumer's steps when it loses the broker, and starts them when it is back."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent, **options)
        self._timer: Any = None
        self._pulse = LivenessFile()
        self._pulse.start()

    def start(self, parent: Any) -> None:
        self._pulse.turn()
        self._timer = parent.timer.call_repeatedly(INTERVAL_SECONDS, self._pulse.turn)

    def stop(self, parent: Any) -> None:
        if self._timer:
            self._timer.cancel()
        self._pulse.wait_for_broker()

    def shutdown(self, parent: Any) -> None:
        self.stop(parent)
