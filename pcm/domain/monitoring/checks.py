"""What `pcm doctor` reports."""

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
    result: Result
    detail: str
    advice: str | None = None
    """What to do. Every warning and failure has some."""

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))
