"""Every hook that PCM has into private parts of kombu.

`tests/workers/test_kombu_hooks.py` has a test for each hook, and `pyproject.toml` allows only
the versions that have passed those tests.
"""

import logging
from collections.abc import Callable
from typing import Any

import kombu

from pcm import broker

log = logging.getLogger(__name__)

_RETRY_PAUSES: dict[str, Any] = {"interval_start": 1, "interval_step": 1, "interval_max": 3}


class BrokerConnection(kombu.Connection):
    """A connection that workers and beat can abandon when it breaks, and soon replace."""

    _connection: Any
    _default_channel: Any

    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        """Pause for 1, 2 and then always 3 s between tries.

        kombu's own pauses grow to 30 s, so work could resume that long after the broker does.
        This relies on Celery reconnecting through this method. Celery passes it no pauses, and
        has no setting for them.
        """
        return super().ensure_connection(*args, **_RETRY_PAUSES | options)

    def _establish_connection(self) -> Any:
        """Add the remedy to an error that a setting causes, such as an untrusted certificate.

        Workers, beat and Flower each log the error's text and try again, with no callback for it.
        This relies on kombu opening every connection through this method.
        """
        try:
            return super()._establish_connection()
        except Exception as error:
            if (explained := broker.explain(error)) != str(error):
                error.args = (explained,)
            raise

    def info(self) -> Any:
        """Leave out the passphrase of a client certificate's key.

        Celery removes only the broker's password from what `inspect stats` and Flower show. This
        relies on it getting the connection's details from this method.
        """
        details = super().info()
        if isinstance(tls := details["ssl"], dict):
            details["ssl"] = {name: value for name, value in tls.items() if name != "ssl_password"}
        return details

    def collect(self, socket_timeout: float | None = None) -> None:
        """Discard a broken connection, and make its channels harmless.

        After this call, Celery closes the channels and acknowledges on them the tasks that were
        running. Either would raise an error that ends the worker. With this hook, neither does
        anything, and the broker delivers those tasks' messages again.

        This relies on `_connection.channels`, on `_default_channel`, and on a message being
        settled through its channel's `basic_ack` and `basic_reject`. kombu has no public way to
        list a connection's channels, or to forget one without closing it.
        """
        for channel in getattr(self._connection, "channels", ()):
            channel.basic_ack = channel.basic_reject = lambda *_, **__: None
        try:
            super().collect(socket_timeout)
        finally:
            self._default_channel = None


def intercept_messages(channel: Any, rewrite: Callable[[object], dict[str, Any]]) -> None:
    """Pass each message of a Redis channel through `rewrite`, and drop any that is not JSON.

    kombu parses a message and reads its fields before it calls any public callback, and an error
    there ends the worker. This relies on the channel reading each message in `handlers["BRPOP"]`,
    which parses the JSON and then hands the value to the class `channel.Message`.
    """
    read = channel.handlers["BRPOP"]
    parsed = False

    class RewrittenMessage(channel.Message):  # type: ignore[misc]
        def __init__(self, raw: object, **options: object) -> None:
            nonlocal parsed
            parsed = True
            super().__init__(rewrite(raw), **options)

    def read_or_drop() -> object:
        nonlocal parsed
        parsed = False
        try:
            return read()
        except (ValueError, TypeError, ArithmeticError, AttributeError, RecursionError):
            # An error after parsing is a fault in the worker, not in the message.
            if parsed:
                raise
            log.warning("dropped a message that is not JSON")
            return None

    channel.Message = RewrittenMessage
    channel.handlers["BRPOP"] = read_or_drop
