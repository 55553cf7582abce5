"""Tells `pcm doctor` which settings a worker runs, without storing anything secret.

Free text may contain a secret, as Slurm's `setup` or a webhook's URL can, and even a digest of it
could be checked against guesses. Paths differ from host to host. So there are two comparisons:

1. The worker stores its numbers, flags and a few names, which the doctor compares with its file.
2. The worker compares all its settings with its own file, and stores only the keys that differ.
"""

import socket
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import datetime, timedelta
from decimal import Decimal

from pcm.config import Config, load_config
from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.domain.errors import InvalidInput
from pcm.domain.monitoring.workers import WorkerRecord
from pcm.domain.quantities import format_duration
from pcm.platforms.http_settings import HttpSettings

_PUBLIC_TEXTS = frozenset(
    {"account", "cluster_id", "namespace", "partition", "pool", "qos", "timezone", "type"}
    | {"username", "workspace"}
)
# Only the platforms' workers need `secret_key`, so the files of other processes may lack it.
_NOT_SETTINGS = ("path", "home", "secret_key")
_SECTIONS = ("platforms", "webhooks", "retention")


class WorkerDescription:
    """Builds the record that one worker process stores at each heartbeat.

    `for_platforms` has further settings to store for each platform's queue.
    """

    def __init__(
        self, config: Config, queues: Sequence[str], for_platforms: Mapping[str, str]
    ) -> None:
        self.id = uuid.uuid4().hex
        self._config = config
        self._queues = tuple(sorted(queues))
        self._settings = {queue: summarise(config, queue) for queue in queues}
        for queue in set(queues) - {CONTROL_QUEUE}:
            self._settings[queue] |= for_platforms
        self._file_version: tuple[int, ...] | None = None
        self._edited: dict[str, list[str]] = {}

    def record(self, alive_until: datetime) -> WorkerRecord:
        return WorkerRecord(
            id=self.id,
            host=socket.gethostname(),
            queues=self._queues,
            alive_until=alive_until,
            settings=self._settings,
            edited=self._edited,
        )

    def notice_edits(self) -> None:
        """Read the worker's file again if it has changed. The worker keeps its own settings."""
        path = self._config.path
        # A file that cannot be used is no reason to restart, and the doctor reports it by itself.
        with suppress(OSError, InvalidInput):
            if path is None or not path.is_file():
                return
            status = path.stat()
            version = (status.st_ino, status.st_ctime_ns, status.st_size)
            if version == self._file_version:
                return
            self._file_version = version
            new = load_config(path)
            self._edited = {queue: _edited_keys(self._config, new, queue) for queue in self._queues}


def summarise(config: Config, queue: str) -> dict[str, str]:
    """Return the settings of a queue's workers that may be stored and shown, as text.

    A configuration without platforms gives none. It is only a way to reach the servers, and its
    defaults say nothing about how the installation is set up.
    """
    if not config.platforms:
        return {}
    # `HttpSettings` refuses a URL that has a user, a password or a query.
    public = {"platforms"} | {
        f"platforms.{name}.url"
        for name, settings in config.platforms.items()
        if isinstance(settings, HttpSettings)
    }
    summary = {}
    for key, value in _flatten(config, queue).items():
        if isinstance(value, timedelta):
            summary[key] = format_duration(value)
        elif isinstance(value, Decimal):
            summary[key] = f"{value.normalize():f}"
        elif isinstance(value, int | float):
            summary[key] = str(value).lower()
        elif value is None:
            summary[key] = "not set"
        elif isinstance(value, str) and (key in public or key.split(".")[-1] in _PUBLIC_TEXTS):
            summary[key] = value
    return summary


def _edited_keys(old: Config, new: Config, queue: str) -> list[str]:
    before, after = _flatten(old, queue), _flatten(new, queue)
    return sorted(key for key in before | after if before.get(key) != after.get(key))


def _flatten(config: Config, queue: str) -> dict[str, object]:
    """Return every setting that a queue's workers act on, by a key such as `lease`."""
    flat: dict[str, object] = {
        each.name: getattr(config, each.name)
        for each in fields(config)
        if each.name not in (*_NOT_SETTINGS, *_SECTIONS)
    }
    for name, platform in config.platforms.items():
        if queue == queue_name(name):
            # A setting's key in the file may differ from the name of its field.
            for key, field in type(platform).model_fields.items():
                flat[f"platforms.{name}.{field.alias or key}"] = getattr(platform, key)
    if queue == CONTROL_QUEUE:
        flat["platforms"] = ", ".join(sorted(config.platforms)) or None
        flat |= {f"retention.{key}": value for key, value in config.retention}
        flat |= {f"webhooks.{name}": webhook for name, webhook in config.webhooks.items()}
    return flat
