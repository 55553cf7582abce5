"""What a worker process says about itself, and whether its settings are the current ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class WorkerRecord:
    id: str
    host: str
    queues: tuple[str, ...]
    alive_until: datetime
    """The worker counts as running until this time, which each heartbeat extends."""
    settings: dict[str, dict[str, str]]
    """For each queue, the settings that can be neither secret nor a path, by their keys."""
    edited: dict[str, list[str]]
    """For each queue, the keys of all settings that have changed in the worker's own file."""

    def outdated_settings(self, queue: str, current: Mapping[str, str]) -> list[str]:
        """Describe each of a queue's settings that a restart of the worker would change.

        `current` has the settings as they are now, and is empty if those are unknown.
        """
        differences = {
            key: f"{key} is {value} there and {current[key]} in the file"
            for key, value in self.settings.get(queue, {}).items()
            if current.get(key, value) != value
        }
        edits = {key: f"{key} was edited" for key in self.edited.get(queue, ())}
        return [text for _, text in sorted((edits | differences).items())]
