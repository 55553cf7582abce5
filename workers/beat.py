"""Beat's scheduler."""

import logging
from typing import Any

from celery.beat import ScheduleEntry, Scheduler

from pcm.broker import publish
from pcm.domain.duties import CONTROL_QUEUE, Duty, WakeUp
from pcm.liveness import LivenessFile

log = logging.getLogger(__name__)

_LONGEST_BACKLOG = 10


class Ticker(Scheduler):
    """Celery's in-memory scheduler, except that ticks do not pile up while nobody takes them."""

    _failing = False
    _backlog = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._pulse = LivenessFile()
        # Celery makes a lazy one only to describe it, and that one never ticks.
        if not kwargs.get("lazy"):
            self._pulse.start()

    def adjust(self, n: float, drift: float = 0) -> float:
        """Celery would wake 10 ms early and spin until the tick is due: a hundredth of a core."""
        return n

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        try:
            queue = producer.connection.default_channel.queue_declare(CONTROL_QUEUE)
            before, self._backlog = self._backlog, queue.message_count
            # A queue that shrinks is being served, and a burst of requests must not stop the tick.
            if self._backlog < max(before, _LONGEST_BACKLOG):
                publish(producer, WakeUp(Duty(str(entry.task))))
        except Exception as error:
            if not self._failing:
                log.warning("cannot reach the broker, and will keep trying: %s", error)
            self._failing = True
            self._pulse.wait_for_broker()
            producer.connection.collect()
            del self.producer, self.connection
        else:
            self._failing = False
            self._pulse.turn()
