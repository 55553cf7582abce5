"""Keeps a worker's liveness file fresh for as long as its message loop runs."""

from typing import Any

from celery import bootsteps

from pcm.liveness import INTERVAL_SECONDS, LivenessFile


class Liveness(bootsteps.StartStopStep):
    """Celery stops a consumer's steps when it loses the broker, and starts them when it is back."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent, **options)
        self._timer: Any = None
        self._liveness = LivenessFile()
        self._liveness.start()

    def start(self, parent: Any) -> None:
        self._liveness.record_loop()
        self._timer = parent.timer.call_repeatedly(INTERVAL_SECONDS, self._liveness.record_loop)

    def stop(self, parent: Any) -> None:
        if self._timer:
            self._timer.cancel()
        self._liveness.record_waiting_for_broker()

    def shutdown(self, parent: Any) -> None:
        self.stop(parent)
