"""Sends wake-ups as Celery messages, on a connection of its own.

It uses kombu's public interface and no Celery app, so it leaves a host program's app and settings
alone.
"""

import logging
import re
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from pcm.domain.duties import CONTROL, CONTROL_QUEUE, WakeUp, queue_name
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from kombu import Connection

log = logging.getLogger(__name__)

EMBEDDED_URL = "memory://localhost/"
_MAX_WAIT_SECONDS = 0.25
_BACKOFF_SECONDS = 1.0
_TRIAL_SECONDS = 5
# A queue this long has no worker or a busy one. In neither case would another wake-up help.
_MAX_BACKLOG = 100
_LENGTHS_KEPT_SECONDS = 1.0
_TRANSPORT_OPTIONS = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
# A TLS handshake can outlast a short command, which must still learn of a bad certificate.
_MAX_TLS_CLOSE_SECONDS = 2.0
# redis-py raises one type of error for most of these, so they are known by their text.
_REMEDIES = {
    "(Hostname|IP address) mismatch": "in broker_url, use a name that Redis's certificate lists",
    "certificate has expired|certificate is not yet valid": (
        "renew Redis's certificate, or correct this host's clock"
    ),
    "certificate verify failed": (
        "set broker_ca_file to the certificate of the authority that signed Redis's"
    ),
    "alert (certificate required|unknown ca|bad certificate)": (
        "add a client certificate that Redis trusts to broker_url, as ssl_certfile and ssl_keyfile"
    ),
    "No such file or directory|PEM lib": "correct the files that broker_url's ssl_ options name",
    "invalid username-password|invalid password|Authentication required|already authenticated": (
        "check the user in broker_url, and broker_password, where a variable is written ${NAME}"
    ),
    "unexpected keyword argument": "take that option out of broker_url",
    "DB index is out of range": "end broker_url with the number of a database that Redis has",
    "[Nn]o permissions": "give PCM's user the ACL that docs/servers.md in PCM's source lists",
}
# Redis may also hang up because it is restarting, so this advice is no reason to give up.
_HUNG_UP = re.compile("EOF occurred in violation|reset by peer|closed by server|Broken pipe")
_HUNG_UP_ADVICE = (
    "if this lasts, Redis may want rediss:// in broker_url, or a client certificate as its"
    " ssl_certfile and ssl_keyfile"
)


class Broker:
    """Sends wake-ups with no guarantee. If one is lost, the next tick finds its work."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: Connection | None = None
        self._lock = threading.Lock()
        self._backoff_until = 0.0
        self._warned = False
        self._lengths: Counter[str] = Counter()
        self._lengths_expire_at = 0.0

    @property
    def backing_off(self) -> bool:
        """Whether the last message failed so recently that the caller should not send another."""
        return time.monotonic() < self._backoff_until

    def send(self, wake_ups: Sequence[WakeUp]) -> None:
        """Send the wake-ups from another thread, and wait briefly for it.

        This never raises, and returns within half a second even if the broker or its name server
        hangs. The wake-ups are dropped if an earlier send is still in progress.
        """
        if not self._lock.acquire(timeout=_MAX_WAIT_SECONDS):
            return
        if self._connection is None:
            self._connection = _connect(self._url)
        sender = threading.Thread(
            target=self._publish, args=(self._connection, wake_ups), daemon=True
        )
        sender.start()
        sender.join(_MAX_WAIT_SECONDS)

    def close(self) -> None:
        wait = _MAX_TLS_CLOSE_SECONDS if _uses_tls(self._url) else _MAX_WAIT_SECONDS
        if self._lock.acquire(timeout=wait):
            try:
                self._disconnect()
            finally:
                self._lock.release()

    def _publish(self, connection: "Connection", wake_ups: Sequence[WakeUp]) -> None:
        """Publish the wake-ups, and then release the lock that `send` acquired."""
        try:
            channel: Any = connection.default_channel
            producer: Any = connection.Producer(channel)
            lengths = self._queue_lengths(channel, {queue_name(x.platform) for x in wake_ups})
            with producer.batch():
                for wake_up in wake_ups:
                    lengths[queue_name(wake_up.platform)] += 1
                    if lengths[queue_name(wake_up.platform)] <= _MAX_BACKLOG:
                        publish(producer, wake_up)
            self._warned = False
        except Exception as error:
            self._report(error)
            self._backoff_until = time.monotonic() + _BACKOFF_SECONDS
            self._disconnect()
        finally:
            self._lock.release()

    def _queue_lengths(self, channel: Any, queues: set[str]) -> Counter[str]:
        """Return about how long the queues are. The caller adds to this what it sends.

        A queue is not asked again if it was short a moment ago, even with what was sent since.
        """
        if time.monotonic() >= self._lengths_expire_at:
            self._lengths = Counter()
            self._lengths_expire_at = time.monotonic() + _LENGTHS_KEPT_SECONDS
        for name in queues:
            if name not in self._lengths or self._lengths[name] > _MAX_BACKLOG // 2:
                self._lengths[name] = channel.queue_declare(name).message_count
        return self._lengths

    def _report(self, error: Exception) -> None:
        """Log a failed send. An outage passes by itself, but a wrong setting gets one warning."""
        if _remedy(error) and not self._warned:
            self._warned = True
            log.warning("%s", _refusal(self._url, error))
        else:
            log.debug("could not send a wake-up, so the next tick will: %s", type(error).__name__)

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


def split_tls(url: str) -> tuple[str, dict[str, Any]]:
    """Return the URL without its `ssl_` options, and redis-py's TLS options, if it uses TLS.

    kombu, Celery's result backend and Flower each read a URL's options differently, or not at
    all, so they are given these instead. Verification is on unless the URL turns it off.
    """
    import ssl

    from kombu.utils.url import parse_url

    if not _uses_tls(url):
        return url, {}
    parts = urlsplit(url)
    others = [pair for pair in parse_qsl(parts.query) if not pair[0].startswith("ssl_")]
    given: Any = parse_url(url).get("ssl", {})
    verified = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return parts._replace(query=urlencode(others)).geturl(), verified | given


@contextmanager
def trial_channel(url: str, *, subscribes: bool) -> Iterator[Any]:
    """Yield a kombu channel that has logged in and read a queue. Nothing is written.

    `subscribes` also tries Celery's control messages, as each worker does when it starts. An ACL
    user may not subscribe to them unless that is granted.
    """
    timeouts = {"socket_timeout": _TRIAL_SECONDS, "socket_connect_timeout": _TRIAL_SECONDS}
    with _connect(url, **timeouts) as connection:
        channel: Any = connection.default_channel
        # On Redis this only asks for the queue's length.
        channel.queue_declare(CONTROL_QUEUE)
        if subscribes:
            with channel.client.pubsub() as subscription:
                subscription.psubscribe(f"{channel.keyprefix_fanout}celery.pidbox")
                subscription.get_message(timeout=_TRIAL_SECONDS)
        yield channel


def require_usable_settings(url: str, *, subscribes: bool) -> None:
    """Raise `InvalidInput` if a setting keeps PCM from the broker. An outage raises nothing."""
    try:
        with trial_channel(url, subscribes=subscribes):
            pass
    except Exception as error:
        if _remedy(error):
            raise InvalidInput(_refusal(url, error)) from None


def describe(error: BaseException) -> str:
    # Python's ssl module ends its messages with a line number in its own source.
    return re.sub(r" \(_ssl\.c:\d+\)", "", str(error)) or type(error).__name__


def advice(error: BaseException) -> str | None:
    """Return what an operator should do or check about an error, or None if that is unknown."""
    return _remedy(error) or (_HUNG_UP_ADVICE if _HUNG_UP.search(str(error)) else None)


def explain(error: BaseException) -> str:
    """Return an error's text, followed by the advice about it if there is any."""
    text, fix = describe(error), advice(error)
    return f"{text.rstrip('.')}; {fix}" if fix else text


def address(url: str) -> str:
    """Return the URL without its user, password or query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _connect(url: str, **transport_options: object) -> "Connection":
    """Return a connection that opens on first use. With TLS, it verifies the server."""
    # kombu is imported here so that commands which only read do not pay for it.
    from kombu import Connection

    plain_url, tls = split_tls(url)
    return Connection(plain_url, ssl=tls, transport_options=_TRANSPORT_OPTIONS | transport_options)


def _uses_tls(url: str) -> bool:
    return url.startswith("rediss://")


def _remedy(error: BaseException) -> str | None:
    """Return how to correct the setting that caused an error, or None if waiting may be enough."""
    text = str(error)
    return next((fix for words, fix in _REMEDIES.items() if re.search(words, text)), None)


def _refusal(url: str, error: Exception) -> str:
    return f"cannot use the broker {address(url)}: {explain(error)}"
