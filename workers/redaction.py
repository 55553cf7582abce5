"""Keeps the values of jobs' variables out of task events, logs and Flower, whoever sent them."""

import logging
import re
from typing import TYPE_CHECKING, Any

from celery import Task
from celery.utils.saferepr import saferepr
from celery.worker.request import Request

_SHOWN = ("name", "key", "user", "kind")
_WORD = re.compile(r"[\w.-]{1,63}")
_LONGEST = 256

# At the debug level it prints each message's body.
logging.getLogger("celery.pool").setLevel(logging.INFO)


class DiscreetRequest(Request):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        given = [self._summary(value) for value in self.args]
        named = {name: self._summary(value) for name, value in self.kwargs.items()}
        self._argsrepr, self._kwargsrepr = saferepr(given, _LONGEST), saferepr(named, _LONGEST)
        self.request_dict.update(argsrepr=self._argsrepr, kwargsrepr=self._kwargsrepr)

    def send_event(self, type: str, **fields: Any) -> None:
        super().send_event(type, routing_key=self.queue, **fields)

    @property
    def queue(self) -> str | None:
        """Celery's own events leave it out."""
        return (self.delivery_info or {}).get("routing_key")

    def info(self, safe: bool = False) -> Any:
        """What `celery inspect active` and Flower's worker page show."""
        return super().info(safe=True)

    def _summary(self, value: object) -> object:
        """Only what is known to be harmless: a misspelt or misdirected document has secrets too."""
        if isinstance(value, dict):
            return {name: value[name] for name in _SHOWN if isinstance(value.get(name), str)}
        plain = isinstance(value, int) or (isinstance(value, str) and _WORD.fullmatch(value))
        return value if plain and not self.name.startswith("pcm.schedule") else "..."


class DiscreetTask(Task[Any, Any] if TYPE_CHECKING else Task):  # type: ignore[misc]
    Request = DiscreetRequest
