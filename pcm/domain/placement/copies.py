"""Registered data: a name such as `@imagenet`, and its copy on each platform."""

from dataclasses import dataclass

from pcm.domain.json_types import JsonRecord

DATA_TYPES = ("dataset", "image", "code", "model")


@dataclass(frozen=True, kw_only=True)
class DataCopy(JsonRecord):
    """What `@name` stands for on one platform."""

    type: str
    """One of `DATA_TYPES`."""
    name: str
    platform: str
    reference: str
    """The value that replaces `@name` in a job that is sent to this platform."""

    @property
    def key(self) -> str:
        """The type and the name, such as `dataset imagenet`. Placement finds copies by this."""
        return f"{self.type} {self.name}"


def copy_key(data_type: str, reference: str) -> str | None:
    """Return the `DataCopy.key` for a reference such as `@imagenet`, or None if it has no `@`."""
    return f"{data_type} {reference[1:]}" if reference.startswith("@") else None
