"""Turns a validation error into one message that gives the file, line, field and cause."""

from dataclasses import dataclass

from pydantic import ValidationError

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import FieldError, FieldPath, field_name
from pcm.domain.parsing.tree import line_of

_WORDING = {
    "missing": "is required",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "dict_type": "expected a mapping of keys to values",
    "list_type": "expected a list",
    "tuple_type": "expected a list",
    "frozen_set_type": "expected a list",
}


@dataclass(frozen=True)
class InputSource:
    """Where the values being validated came from, so that errors can point there.

    For a file it has the name and the parsed tree. For a Python mapping it has neither.
    """

    source: str | None = None
    tree: object = None

    def invalid_input(self, error: ValueError, *path: str | int) -> InvalidInput:
        """Return the `InvalidInput` to raise for an error in the value at `path`."""
        inner, cause = first_error(error)
        path += inner
        line = line_of(self.tree, path)
        place = f"{self.source}:{line}" if line else self.source
        field = field_name(path) or None
        return InvalidInput(": ".join(filter(None, (place, field, cause))), field=field)


def first_error(error: ValueError) -> tuple[FieldPath, str]:
    """Return the path and the message of the first error, looking inside pydantic's errors."""
    if isinstance(error, FieldError):
        return error.path, str(error)
    if not isinstance(error, ValidationError):
        return (), str(error)
    first = error.errors(include_url=False, include_input=False)[0]
    context = first.get("ctx", {})
    if isinstance(context.get("error"), ValueError):
        inner, cause = first_error(context["error"])
        return (*first["loc"], *inner), cause
    if wording := _WORDING.get(first["type"]):
        return first["loc"], wording.format(**context)
    return first["loc"], first["msg"].replace("Input should", "must")
