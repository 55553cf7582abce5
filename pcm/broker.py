"""Sends wake-ups as Celery messages, on a connection of its own.

It uses kombu and no Celery app, so it leaves a host program's app and settings alone.
"""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pcm.domain.duties import CONTROL, WakeUp, queue_name

if TYPE_CHECKING:
    from kombu import Connection

log = logging.getLogger(__name__)

EMBEDDED_URL = "memory://localhost/"
_PATIENCE_SECONDS = 0.25
_REST_SECONDS = 1.0
# A queue this long is unserved or busy, and one more wake-up would help in neither case.
_LONGEST_BACKLOG = 100
_TRANSPORT_OPTIONS = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}


class Broker:
    """Best effort only: the next tick finds whatever a lost wake-up was for."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: Connection | None = None
        self._lock = threading.Lock()
        self._rest_until = 0.0

    @property
    def resting(self) -> bool:
        """The last message failed, and it is too soon to try another."""
        return time.monotonic() < self._rest_until

    def send(self, wake_ups: Sequence[WakeUp]) -> None:
        """Never raises, and waits only a moment, even if the broker or its name server hangs."""
        # Imported here so that commands which only read do not pay for it.
        from kombu import Connection

        if not self._lock.acquire(timeout=_PATIENCE_SECONDS):
            return
        if self._connection is None:
            self._connection = Connection(self._url, transport_options=dict(_TRANSPORT_OPTIONS))
        sender = threading.Thread(
            target=self._publish, args=(self._connection, wake_ups), daemon=True
        )
        sender.start()
        sender.join(_PATIENCE_SECONDS)

    def close(self) -> None:
        if self._lock.acquire(timeout=_PATIENCE_SECONDS):
            try:
                self._disconnect()
            finally:
                self._lock.release()

    def _publish(self, connection: "Connection", wake_ups: Sequence[WakeUp]) -> None:
        try:
            channel: Any = connection.default_channel
            producer = connection.Producer(channel)
            for wake_up in wake_ups:
                queue = channel.queue_declare(queue_name(wake_up.platform))
                if queue.message_count < _LONGEST_BACKLOG:
                    publish(producer, wake_up)
        except Exception as error:
            log.info("could not send a wake-up, so the next tick will: %s", type(error).__name__)
            self._rest_until = time.monotonic() + _REST_SECONDS
            self._disconnect()
        finally:
            self._lock.release()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception):
                connection.release()


def publish(producer: Any, wake_up: WakeUp) -> None:
    """The least message that Celery takes for a task."""
    producer.publish(
        ([] if wake_up.platform == CONTROL else [wake_up.platform], {}, {}),
        routing_key=queue_name(wake_up.platform),
        headers={"lang": "py", "task": wake_up.duty.value, "id": str(uuid.uuid4())},
        serializer="json",
        retry=False,
    )


def ping(url: str) -> str | None:
    """Why the broker cannot be used, or None if it can."""
    from kombu import Connection

    patient = _TRANSPORT_OPTIONS | {"socket_timeout": 5, "socket_connect_timeout": 5}
    try:
        with Connection(url, transport_options=patient) as connection:
            channel: Any = connection.default_channel
            channel.client.ping()
    except Exception as error:
        return str(error) or type(error).__name__
    return None


def address(url: str) -> str:
    """The URL without its user, password or query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
