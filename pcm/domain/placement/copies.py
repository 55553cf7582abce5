"""Named data, and where its copies are."""

from dataclasses import dataclass
from typing import Any

DATA_TYPES = ("dataset", "image", "code", "model")


@dataclass(frozen=True, kw_only=True)
class DataCopy:
    """What `@name` stands for on one platform."""

    type: str
    name: str
    platform: str
    reference: str

    @property
    def key(self) -> str:
        return f"{self.type} {self.name}"

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def copy_key(data_type: str, reference: str) -> str | None:
    """The key of the copies that a reference such as `@imagenet` names, if it names any."""
    return f"{data_type} {reference[1:]}" if reference.startswith("@") else None
