"""Types for replies whose shape is known only in part.

A detail that makes no sense reads as absent, so that it cannot hide a job or its status.
"""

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


class Record(BaseModel):
    """A JSON object with camelCase keys."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, hide_input_in_errors=True)


def read(shape: type[R], entry: object) -> R | None:
    try:
        return shape.model_validate(entry)
    except ValidationError:
        return None


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


Identifier = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]
Maybe = Annotated[T | None, WrapValidator(_or_none)]
Many = Annotated[list[T], BeforeValidator(lambda value: [] if value is None else value)]
"""A list that comes as null when it is empty."""
