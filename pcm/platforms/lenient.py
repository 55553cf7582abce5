"""Types for replies whose shape is known only in part.

An invalid detail is read as absent, so that it cannot hide a job or the job's status.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic.alias_generators import to_camel

T = TypeVar("T")
R = TypeVar("R", bound=BaseModel)

YEAR_3000 = 32_503_680_000
"""In Unix seconds. A later time is nonsense, or is in another unit."""


class Record(BaseModel):
    """A JSON object with camelCase keys."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, hide_input_in_errors=True)


def read(shape: type[R], entry: object) -> R | None:
    """Return the entry as this model, or None if it is not valid."""
    try:
        return shape.model_validate(entry)
    except ValidationError:
        return None


def name_in(entry: object, *keys: str) -> str | None:
    """Return the name under these nested keys of an entry, or None if there is no name there.

    An entry that is otherwise invalid may still show by its name that it is someone else's job.
    """
    for key in keys:
        entry = entry.get(key) if isinstance(entry, dict) else None
    return entry if isinstance(entry, str) and entry else None


def to_datetime(seconds: float | None) -> datetime | None:
    """Return a Unix time as a datetime, or None for 0, which platforms use for "not yet"."""
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


Identifier = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]
Maybe = Annotated[T | None, WrapValidator(_or_none)]
"""A value that is read as None if it is invalid."""
Many = Annotated[list[T], BeforeValidator(lambda value: [] if value is None else value)]
"""A list that comes as null when it is empty."""
TextOrEmpty = Annotated[str, BeforeValidator(lambda value: value if isinstance(value, str) else "")]
Seconds = Maybe[Annotated[int, Field(gt=0, lt=YEAR_3000)]]
Milliseconds = Maybe[Annotated[int, Field(gt=0, lt=1000 * YEAR_3000)]]
"""Both types are for a Unix time or a duration. A 0, which means "not yet", is read as None."""
