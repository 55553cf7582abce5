"""Keeps the runs of duties that found nothing to do out of task events, and so out of Flower."""

import time
from typing import Any

from workers.redaction import DiscreetRequest, DiscreetTask


def plain(result: object) -> str:
    """A duty's result, from the `repr` that Celery hands on."""
    return str(result).strip("'\"")


def is_idle(result: object) -> bool:
    """Whether a task returned None, as a duty does after an idle run. `result` is the `repr`."""
    return result == repr(None)


class DutyRequest(DiscreetRequest):
    """Holds a run's events back until its outcome shows whether they are worth sending."""

    _eventer: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._received_at = time.time()
        self._started_at: float | None = None

    def send_event(self, type: str, **fields: Any) -> None:
        if type == "task-started":
            self._started_at = time.time()
            return
        if type == "task-succeeded":
            if is_idle(fields["result"]):
                return
            fields["result"] = plain(fields["result"])
        if not (self._eventer and self._eventer.enabled):
            return
        self._eventer.send(
            "task-received",
            uuid=self.id,
            timestamp=self._received_at,
            name=self.name,
            args=self.argsrepr,
            kwargs=self.kwargsrepr,
            retries=0,
            routing_key=self.queue,
        )
        if self._started_at:
            self._eventer.send("task-started", uuid=self.id, timestamp=self._started_at)
        self._eventer.send(type, uuid=self.id, **fields)


class DutyTask(DiscreetTask):
    Request = DutyRequest
    # Celery would announce each run on receiving it.
    send_events = False
