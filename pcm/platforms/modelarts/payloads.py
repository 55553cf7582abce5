"""Defines the types and conversions that the replies of all three APIs share."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

StatusText = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
    Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$"),
]
"""A status as text. v1 sends a number, which is converted."""


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class V1Reply(Payload):
    is_success: Literal[True]


def to_seconds(milliseconds: int | None) -> float | None:
    return milliseconds / 1000 if milliseconds else None


def to_datetime(milliseconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None


def end_time(start: int | None, duration: int | None) -> datetime | None:
    """Return the start plus the duration, because neither training API reports an end time."""
    return to_datetime(start + duration) if start and duration else None
