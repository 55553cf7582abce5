"""Formats values as text for people to read.

Text from a user or a platform is escaped, so that it stays on one line and cannot control the
terminal.
"""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pcm.domain.value_text import as_text

Row = TypeVar("Row")

# The Unicode categories of control characters, invisible formatting such as right-to-left
# overrides, lone surrogates, and line and paragraph breaks.
_ESCAPED_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    read: Callable[[Row], object]
    wrap: bool = False
    """Whether the column contains free text, which may be wrapped on a narrow terminal."""


def format_value(value: object) -> str:
    """Return the value as one field of a table or a line. An empty value becomes `-`."""
    return "-" if value is None or value == "" else escape_controls(as_text(value))


def escape_controls(text: str) -> str:
    """Return the text with an escape in place of each character that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in _ESCAPED_CATEGORIES else each
        for each in text
    )


def format_count(number: int, noun: str) -> str:
    """Return text such as "1 job" or "1,200 jobs"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_metric(value: float) -> str:
    """Return a number with all of its digits, but a whole one without a decimal point."""
    return repr(value).removesuffix(".0")
