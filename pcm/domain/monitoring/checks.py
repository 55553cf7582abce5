"""The results that `pcm doctor` reports."""

from dataclasses import dataclass
from enum import StrEnum

from pcm.domain.json_types import JsonRecord


class Result(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Check(JsonRecord):
    check: str
    """The name of the check, such as `east login`."""
    result: Result
    detail: str
    advice: str | None = None
    """What the operator should do. Every warning and every failure has advice."""
