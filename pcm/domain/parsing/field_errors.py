"""Mistakes in what a person wrote, and the words that point at them."""

import difflib
import re
from collections.abc import Iterable

Trail = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_MAX_SHOWN = 60
# What follows one of these in a key is probably a value, and may be a secret: `TOKEN=abc`.
_AFTER_SEPARATOR = re.compile(r"(?<=[:=：\s]).+", re.DOTALL)


class FieldError(ValueError):
    """A fault in the value being checked, or at the end of `trail` inside it."""

    def __init__(self, message: str, *trail: str | int) -> None:
        super().__init__(message)
        self.trail: Trail = trail


def suggestion(word: str, choices: Iterable[str]) -> str:
    """`did you mean memory?`, or else all the choices."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:_MAX_SHOWN].casefold(), by_spelling, n=1, cutoff=0.65)
    if close:
        return f"did you mean {by_spelling[close[0]]}?"
    return f"expected one of {', '.join(by_spelling.values())}"


def quoted(text: str) -> str:
    """A value as a message shows it: short, and with nothing that a terminal would obey."""
    return repr(text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}...")


def field_name(trail: Trail) -> str:
    """`resources.memory` or `dataset.east[1]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{_key(step)}" for step in trail)
    return "".join(steps).removeprefix(".")


def _key(key: str) -> str:
    return quoted(_AFTER_SEPARATOR.sub("...", key))[1:-1] or '""'
