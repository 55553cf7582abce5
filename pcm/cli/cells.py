"""Values as text for people. Whatever a user or a platform wrote stays on one line, and inert."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Generic, TypeVar

from pcm.domain.events import format_time
from pcm.domain.money import format_amount

Row = TypeVar("Row")

# Controls, invisible formatting such as right-to-left overrides, lone surrogates and line breaks.
_ACTIVE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    read: Callable[[Row], object]
    wrap: bool = False
    """It is free text, which gives way first on a narrow terminal."""


def cell(value: object) -> str:
    match value:
        case None | "":
            return "-"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return str(format_time(value))
        case Decimal():
            return format_amount(value)
    return inert(str(value))


def inert(text: str) -> str:
    """The text, with every character that a terminal would act on written as its escape."""
    if text.isprintable():
        return text
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in _ACTIVE else each for each in text
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
