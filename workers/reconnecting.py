"""How workers and beat leave a broken connection and make a new one."""

from typing import Any

import kombu
from celery.app.amqp import AMQP

# Pauses of 1, 2 and then 3 s. Celery's own grow to 30 s, which is how late work could resume.
_PAUSES: dict[str, Any] = {"interval_start": 1, "interval_step": 1, "interval_max": 3}


class BrokerConnection(kombu.Connection):
    _connection: Any
    _default_channel: Any

    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        return super().ensure_connection(*args, **_PAUSES | options)

    def collect(self, socket_timeout: float | None = None) -> None:
        """Discard the connection, and its channels for good.

        Celery goes on to close them, and to acknowledge on them the tasks that were running.
        Either raises an error that ends the worker. Their messages are delivered again instead.
        """
        for channel in getattr(self._connection, "channels", ()):
            channel.basic_ack = channel.basic_reject = lambda *_, **__: None
        try:
            super().collect(socket_timeout)
        finally:
            self._default_channel = None


class Messaging(AMQP):
    Connection = BrokerConnection
