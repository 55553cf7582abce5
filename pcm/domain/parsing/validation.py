"""One clear message for whatever is wrong with a form: file, line, field and cause."""

from dataclasses import dataclass

from pydantic import ValidationError

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import FieldError, Trail, field_name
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
class Origin:
    """Where values came from: a file's name and its tree, or neither for a Python mapping."""

    source: str | None = None
    tree: object = None

    def refusal(self, error: ValueError, *trail: str | int) -> InvalidInput:
        """The error to raise for a fault in the value at `trail`."""
        inner, cause = _first_fault(error)
        trail += inner
        line = line_of(self.tree, trail)
        place = f"{self.source}:{line}" if line else self.source
        return InvalidInput(": ".join(filter(None, (place, field_name(trail), cause))))


def _first_fault(error: ValueError) -> tuple[Trail, str]:
    if isinstance(error, FieldError):
        return error.trail, str(error)
    if not isinstance(error, ValidationError):
        return (), str(error)
    fault = error.errors(include_url=False, include_input=False)[0]
    context = fault.get("ctx", {})
    if isinstance(context.get("error"), ValueError):
        inner, cause = _first_fault(context["error"])
        return (*fault["loc"], *inner), cause
    if wording := _WORDING.get(fault["type"]):
        return fault["loc"], wording.format(**context)
    return fault["loc"], fault["msg"].replace("Input should", "must")
