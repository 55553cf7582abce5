"""Beat's scheduler, which sends the tick."""

import logging
from typing import Any

from pcm.broker import publish
from pcm.domain.duties import CONTROL_QUEUE, Duty, WakeUp
from pcm.liveness import LivenessFile
from workers.celery_hooks import BeatScheduler

log = logging.getLogger(__name__)

_MAX_BACKLOG = 10


class Ticker(BeatScheduler):
    """Sends each tick that is due, except that ticks do not pile up while no worker takes them."""

    _failing = False
    _backlog = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._liveness = LivenessFile()
        # Celery builds a lazy scheduler only to describe it in the banner. That one never ticks.
        if not kwargs.get("lazy"):
            self._liveness.start()

    def send_due(self, task_name: str, producer: Any) -> None:
        try:
            queue = producer.connection.default_channel.queue_declare(CONTROL_QUEUE)
            before, self._backlog = self._backlog, queue.message_count
            # A queue that shrinks is being served, and a burst of requests must not stop the tick.
            if self._backlog < max(before, _MAX_BACKLOG):
                publish(producer, WakeUp(Duty(task_name)))
        except Exception as error:
            if not self._failing:
                log.warning("cannot reach the broker, and will keep trying: %s", error)
            self._failing = True
            self._liveness.record_waiting_for_broker()
            self.discard_connection(producer)
        else:
            self._failing = False
            self._liveness.record_loop()
