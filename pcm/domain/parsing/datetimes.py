"""Parses times as databases and spreadsheets write them. An ambiguous time is refused."""

import difflib
import re
import zoneinfo
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from enum import StrEnum

from pcm.domain.parsing.field_errors import quoted

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(.*)", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b(.*)", re.ASCII)
_CLOCK = re.compile(
    r"(?:[T, ] ?(\d\d?):(\d\d)(?::(\d\d)([.,]\d{1,9})?)? ?([AP]M)?"
    r" ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_UNIX = re.compile(r"\d{9,10}(\.\d{1,9})?|(\d{12,13})", re.ASCII)
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[A-Z]*\.?"
_YEAR_AND_REST = r"(?P<year>\d{4}|\d\d)(?P<rest>|[T, ].*)"
_NAMED_MONTH = (
    re.compile(rf"(?P<day>\d\d?)[- ]{_MONTH_NAME}[- ]{_YEAR_AND_REST}", re.ASCII),
    re.compile(rf"{_MONTH_NAME} (?P<day>\d\d?),? {_YEAR_AND_REST}", re.ASCII),
)
_SPREADSHEET_DAY_NUMBER = re.compile(r"\d{5}([.,]\d+)?", re.ASCII)
_YEARS = range(1971, 3000)


class DateOrder(StrEnum):
    """Whether a date that ends with its year starts with the day or with the month."""

    DMY = "dmy"
    MDY = "mdy"


def parse_datetime(text: str, zone: tzinfo, order: DateOrder | None) -> datetime:
    """Return the time in UTC, or raise `ValueError`.

    `zone` applies to a time that has no offset, and `order` to a date that ends with its year.
    """
    normalised = " ".join(text.upper().split())
    if unix := _UNIX.fullmatch(normalised):
        return datetime.fromtimestamp(float(normalised) / (1000 if unix[2] else 1), UTC)
    if _SPREADSHEET_DAY_NUMBER.fullmatch(normalised):
        # Spreadsheets count days from 1900 or from 1904, and the file does not say which.
        raise ValueError(
            f"{quoted(text)} is a spreadsheet's day number; format the column as dates"
        )
    if date := _NAMED_MONTH[0].fullmatch(normalised) or _NAMED_MONTH[1].fullmatch(normalised):
        year, day, rest = date.group("year", "day", "rest")
        month = str(_MONTHS.index(date["month"]) + 1)
    elif date := _YEAR_FIRST.fullmatch(normalised):
        year, month, day, rest = date.groups()
    elif date := _YEAR_LAST.fullmatch(normalised):
        day, separator, month, year, rest = date.groups()
        # By convention, a date that is written with dots starts with the day.
        if order is None and separator != ".":
            remedy = "say which with --dates dmy or --dates mdy"
            raise ValueError(
                f"dates like {quoted(text)} could start with the day or the month; {remedy}"
            )
        if order is DateOrder.MDY:
            day, month = month, day
    if not date or not (clock := _CLOCK.fullmatch(rest)):
        raise ValueError(f"{quoted(text)} is not a time such as 2024-03-05 14:30:00")
    year = f"20{year}" if len(year) == 2 else year
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{_iso_clock(clock)}")
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a time that exists") from None
    if moment.year not in _YEARS:
        raise ValueError(f"{quoted(text)} is out of range")
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)


def check_timezone(name: str) -> str:
    """Return a time zone's name, or raise `ValueError` with a suggestion."""
    # A name such as `__init__/x` leads `zoneinfo` to a module of tzdata, and gives `TypeError`.
    with suppress(KeyError, ValueError, OSError, TypeError):
        return zoneinfo.ZoneInfo(name).key
    close = difflib.get_close_matches(name.title(), zoneinfo.available_timezones(), n=1)
    advice = f"did you mean {close[0]}?" if close else "expected one such as Asia/Shanghai"
    raise ValueError(f"{quoted(name)} is not a time zone; {advice}")


def _iso_clock(clock: re.Match[str]) -> str:
    hour, minute, second, fraction, am_or_pm, offset = clock.groups()
    hours = int(hour or 0)
    if am_or_pm and hours <= 12:
        hours = hours % 12 + (12 if am_or_pm == "PM" else 0)
    offset = "Z" if offset in ("UTC", "GMT") else offset or ""
    return f"{hours:02}:{minute or '00'}:{second or '00'}{fraction or ''}{offset}"
