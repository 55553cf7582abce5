"""What the replies of all three APIs have in common."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Word = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
    Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$"),
]
"""A status, which on v1 is a number."""


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class V1Reply(Payload):
    is_success: Literal[True]


def seconds(milliseconds: int | None) -> float | None:
    return milliseconds / 1000 if milliseconds else None


def moment(milliseconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None


def end_of(start: int | None, duration: int | None) -> datetime | None:
    """Neither training API gives an end time."""
    return moment(start + duration) if start and duration else None
