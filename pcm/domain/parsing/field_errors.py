"""Errors in one field of a document, and helpers for wording their messages."""

import difflib
import re
from collections.abc import Collection, Iterable

FieldPath = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_MAX_SHOWN = 60
_MAX_CHOICES_LISTED = 20
# In a key such as `TOKEN=abc`, what follows the separator is probably a value. It may be a secret,
# so messages leave it out.
_AFTER_SEPARATOR = re.compile(r"(?<=[:=：\s]).+", re.DOTALL)


class FieldError(ValueError):
    """An error in the value being checked. `path` leads from that value to the mistake."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: FieldPath = path


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return text such as `did you mean memory?`, or a list of the choices if none is close."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:_MAX_SHOWN].casefold(), by_spelling, n=1, cutoff=0.65)
    if close:
        return f"did you mean {by_spelling[close[0]]}?"
    return f"expected one of {', '.join(by_spelling.values())}"


def suggestion_among_many(word: str, choices: Collection[str]) -> str:
    """Return `; ` and a `suggestion`, or nothing if that would list no choices or too many."""
    advice = suggestion(word, choices)
    is_useful = 0 < len(choices) <= _MAX_CHOICES_LISTED or advice.startswith("did you mean")
    return f"; {advice}" if is_useful else ""


def quoted(text: str) -> str:
    """Return a value in quotes for a message, cut short and with control characters escaped."""
    return repr(text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}...")


def field_name(path: FieldPath) -> str:
    """Return a path as text, such as `resources.memory` or `dataset.east[1]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{_shown_key(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def _shown_key(key: str) -> str:
    return quoted(_AFTER_SEPARATOR.sub("...", key))[1:-1] or '""'
