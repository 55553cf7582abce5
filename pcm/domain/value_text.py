"""Writes a value in the way that the commands' tables and CSV files both show it."""

from datetime import datetime
from decimal import Decimal

from pcm.domain.events import format_time
from pcm.domain.money import format_amount


def as_text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case datetime():
            return str(format_time(value))
        case Decimal():
            return format_amount(value)
    return str(value)
