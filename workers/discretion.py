"""Keeps the values of jobs' variables out of task events, logs and Flower, whoever sent them."""

from typing import TYPE_CHECKING, Any

from celery import Task
from celery.utils.saferepr import saferepr
from celery.worker.request import Request

_SHOWN = ("name", "key", "user", "kind", "platforms")
_LONGEST = 256


class DiscreetRequest(Request):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        given, named = self.args, self.kwargs
        if self.name == "pcm.schedule":
            given, named = [_summary(each) for each in given], _summaries(named)
        self._argsrepr, self._kwargsrepr = saferepr(given, _LONGEST), saferepr(named, _LONGEST)
        self.request_dict.update(argsrepr=self._argsrepr, kwargsrepr=self._kwargsrepr)

    def info(self, safe: bool = False) -> Any:
        """What `celery inspect active` and Flower's worker page show."""
        return super().info(safe=True)


class DiscreetTask(Task[Any, Any] if TYPE_CHECKING else Task):  # type: ignore[misc]
    Request = DiscreetRequest


def _summaries(named: dict[str, object]) -> dict[str, object]:
    return {name: _summary(value) for name, value in named.items()}


def _summary(document: object) -> object:
    """Only fields that are known to be harmless: a misspelt `env` holds secrets too."""
    if not isinstance(document, dict):
        return "..."
    return {name: document[name] for name in _SHOWN if name in document}
