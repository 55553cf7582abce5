"""Passes all that a worker takes from Redis through `messages.rewritten`."""

import logging
from typing import Any

from celery import bootsteps

from workers import messages

log = logging.getLogger(__name__)


class Screening(bootsteps.StartStopStep):
    """Celery has no hook this early, so each new channel is fitted with one."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, parent: Any) -> None:
        if parent.connection.transport.driver_type != "redis":
            return
        channel = parent.task_consumer.channel
        read = channel.handlers["BRPOP"]
        parsed = False

        class Message(channel.Message):  # type: ignore[misc, name-defined]
            def __init__(self, raw: object, **options: object) -> None:
                nonlocal parsed
                parsed = True
                super().__init__(messages.rewritten(raw, parent.app.tasks), **options)

        def read_or_drop() -> object:
            nonlocal parsed
            parsed = False
            try:
                return read()
            except (ValueError, TypeError, ArithmeticError, AttributeError, RecursionError):
                if parsed:
                    raise
                log.warning("dropped a message that is not JSON")
                return None

        channel.Message, channel.handlers["BRPOP"] = Message, read_or_drop
