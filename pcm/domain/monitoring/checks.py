"""The results that `pcm doctor` reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Result(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Check:
    check: str
    """The name of the check, such as `east login`."""
    result: Result
    detail: str
    advice: str | None = None
    """What the operator should do. Every warning and every failure has advice."""

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))
