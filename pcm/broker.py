"""Sends wake-ups as Celery messages, on a connection of its own.

It uses kombu's public interface and no Celery app, so it leaves a host program's app and settings
alone.
"""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pcm.domain.duties import CONTROL, CONTROL_QUEUE, WakeUp, queue_name

if TYPE_CHECKING:
    from kombu import Connection

log = logging.getLogger(__name__)

EMBEDDED_URL = "memory://localhost/"
_MAX_WAIT_SECONDS = 0.25
_BACKOFF_SECONDS = 1.0
# A queue this long has no worker or a busy one. In neither case would another wake-up help.
_MAX_BACKLOG = 100
_TRANSPORT_OPTIONS = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}


class Broker:
    """Sends wake-ups with no guarantee. If one is lost, the next tick finds its work."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: Connection | None = None
        self._lock = threading.Lock()
        self._backoff_until = 0.0

    @property
    def backing_off(self) -> bool:
        """Whether the last message failed so recently that the caller should not send another."""
        return time.monotonic() < self._backoff_until

    def send(self, wake_ups: Sequence[WakeUp]) -> None:
        """Send the wake-ups from another thread, and wait briefly for it.

        This never raises, and returns within half a second even if the broker or its name server
        hangs. The wake-ups are dropped if an earlier send is still in progress.
        """
        # kombu is imported here so that commands which only read do not pay for it.
        from kombu import Connection

        if not self._lock.acquire(timeout=_MAX_WAIT_SECONDS):
            return
        if self._connection is None:
            self._connection = Connection(self._url, transport_options=dict(_TRANSPORT_OPTIONS))
        sender = threading.Thread(
            target=self._publish, args=(self._connection, wake_ups), daemon=True
        )
        sender.start()
        sender.join(_MAX_WAIT_SECONDS)

    def close(self) -> None:
        if self._lock.acquire(timeout=_MAX_WAIT_SECONDS):
            try:
                self._disconnect()
            finally:
                self._lock.release()

    def _publish(self, connection: "Connection", wake_ups: Sequence[WakeUp]) -> None:
        """Publish the wake-ups, and then release the lock that `send` acquired."""
        try:
            channel: Any = connection.default_channel
            producer = connection.Producer(channel)
            for wake_up in wake_ups:
                queue = channel.queue_declare(queue_name(wake_up.platform))
                if queue.message_count < _MAX_BACKLOG:
                    publish(producer, wake_up)
        except Exception as error:
            log.info("could not send a wake-up, so the next tick will: %s", type(error).__name__)
            self._backoff_until = time.monotonic() + _BACKOFF_SECONDS
            self._disconnect()
        finally:
            self._lock.release()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception):
                connection.release()


def publish(producer: Any, wake_up: WakeUp) -> None:
    """Publish the smallest message that Celery accepts as a call of the duty's task."""
    producer.publish(
        ([] if wake_up.platform == CONTROL else [wake_up.platform], {}, {}),
        routing_key=queue_name(wake_up.platform),
        headers={"lang": "py", "task": wake_up.duty.value, "id": str(uuid.uuid4())},
        serializer="json",
        retry=False,
    )


def ping(url: str) -> str | None:
    """Return why the broker cannot be used, or None if it can."""
    from kombu import Connection

    options = _TRANSPORT_OPTIONS | {"socket_timeout": 5, "socket_connect_timeout": 5}
    try:
        with Connection(url, transport_options=options) as connection:
            channel: Any = connection.default_channel
            # On Redis this writes nothing: it only asks for the queue's length.
            channel.queue_declare(CONTROL_QUEUE)
    except Exception as error:
        return str(error) or type(error).__name__
    return None


def address(url: str) -> str:
    """Return the URL without its user, password or query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
