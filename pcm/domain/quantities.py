"""Parses and formats sizes, cores, durations and rates, using exact arithmetic.

Every parser raises `ValueError` for bad text.
"""

import math
import re
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

from pcm.domain.parsing.field_errors import quoted

MAX_BYTES = 2**63 - 1
MAX_CORES = 1_000_000
MAX_DURATION = timedelta(days=3650)

_NUMBER = r"(?:[0-9]{1,24}(?:\.[0-9]{0,12})?|\.[0-9]{1,12})"
_QUANTITY = re.compile(rf"\+?({_NUMBER}(?:[eE][+-]?[0-9]{{1,2}})?)\s*([A-Za-z]*)")
_BYTE_UNITS = {"": 1} | {
    letter + binary: (1024 if binary else 1000) ** power
    for power, letter in enumerate("kmgtpe", start=1)
    for binary in ("", "i")
}

_MILLISECONDS_IN_UNIT = {
    **dict.fromkeys(("ms",), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3_600_000),
    **dict.fromkeys(("d", "day", "days"), 86_400_000),
}
_NUMBER_WITH_TIME_UNIT = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_MAX_DURATION_LENGTH = 100
_CLOCK = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,6}):([0-5][0-9]):([0-5][0-9])")


def parse_bytes(text: str, *, bare: bool = False) -> int:
    """Parse a size such as `64Gi`, `64GiB` or `500M`. `G` is 1000**3 and `Gi` is 1024**3.

    A number with no unit is refused, because a person who types `64` does not mean bytes. With
    `bare`, the text is a Kubernetes quantity from a platform: a number with no unit is bytes, and
    `m` means a thousandth.
    """
    match = _QUANTITY.fullmatch(text.strip())
    scale = match and _BYTE_UNITS.get(match[2].lower().removesuffix("b"))
    if not match or not scale:
        raise ValueError(f"{quoted(text)} is not a size such as 64Gi or 512Mi")
    if not match[2] and not bare:
        raise ValueError(f"{quoted(text)} needs a unit, such as {match[1]}Gi")
    size = _multiply_rounding_up(match[1], Fraction(1, 1000) if bare and match[2] == "m" else scale)
    if size > MAX_BYTES:
        raise ValueError(f"{quoted(text)} is too large a size")
    return size


def format_bytes(size: int) -> str:
    """Return the shortest exact spelling of a size. `parse_bytes` can read it back."""
    spellings = [
        f"{size // scale}{unit.capitalize() or 'B'}"
        for unit, scale in _BYTE_UNITS.items()
        if size % scale == 0 and (size or not unit)
    ]
    return min(spellings, key=lambda spelling: (len(spelling), not spelling.endswith("i")))


def describe_bytes(size: int) -> str:
    """Return a size for people to read: exact if that is short, or else to a tenth of a GiB."""
    exact = format_bytes(size)
    return exact if len(exact) <= 6 or size < 2**30 else f"{size / 2**30:.1f}Gi"


def format_size(size: int) -> str:
    """Return the rounded size of a file, such as "512 B" or "1.5 GiB"."""
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size >= 2**power:
            return f"{size / 2**power:.1f} {unit}"
    return f"{size} B"


def parse_cores(text: str) -> float:
    """Read `8`, `0.5` or `500m`, rounded up to a thousandth of a core."""
    match = _QUANTITY.fullmatch(text.strip())
    if not match or match[2] not in ("", "m"):
        raise ValueError(f"{quoted(text)} is not a number of cores such as 8, 0.5 or 500m")
    thousandths = _multiply_rounding_up(match[1], 1 if match[2] else 1000)
    if thousandths > MAX_CORES * 1000:
        raise ValueError(f"{quoted(text)} is too many cores")
    return thousandths // 1000 if thousandths % 1000 == 0 else thousandths / 1000


def parse_duration(text: str) -> timedelta:
    """Read `90s`, `1h30m`, `12:00:00` or Slurm's `2-12:00:00`."""
    lowered = text.strip().lower()
    if re.fullmatch(_NUMBER, lowered):
        raise ValueError(
            f"{quoted(text)} needs a unit, such as {lowered}s, {lowered}m or {lowered}h"
        )
    milliseconds: int | Fraction
    if clock := _CLOCK.fullmatch(lowered):
        days, hours, minutes, rest = (int(part or 0) for part in clock.groups())
        milliseconds = (((days * 24 + hours) * 60 + minutes) * 60 + rest) * 1000
    else:
        spans = (
            _NUMBER_WITH_TIME_UNIT.findall(lowered) if len(lowered) <= _MAX_DURATION_LENGTH else []
        )
        if (
            not spans
            or _NUMBER_WITH_TIME_UNIT.sub("", lowered)
            or any(unit not in _MILLISECONDS_IN_UNIT for _, unit in spans)
        ):
            raise ValueError(f"{quoted(text)} is not a duration such as 12h, 1h30m or 12:00:00")
        # Whole numbers are the usual case, and are ten times as fast as fractions.
        milliseconds = sum(
            (int(number) if number.isdigit() else Fraction(number)) * _MILLISECONDS_IN_UNIT[unit]
            for number, unit in spans
        )
    if milliseconds > MAX_DURATION.total_seconds() * 1000:
        raise ValueError(f"{quoted(text)} is longer than ten years")
    return timedelta(milliseconds=math.ceil(milliseconds))


def format_duration(duration: timedelta) -> str:
    """Return text such as `1h30m`, exact to the millisecond. `parse_duration` can read it back."""
    rest = duration // timedelta(milliseconds=1)
    text = ""
    for unit in ("d", "h", "m", "s", "ms"):
        count, rest = divmod(rest, _MILLISECONDS_IN_UNIT[unit])
        if count:
            text += f"{count}{unit}"
    return text or "0s"


def parse_formatted_duration(text: str) -> timedelta:
    """Read what `format_duration` wrote. Unlike a typed duration, it may exceed ten years."""
    if not re.fullmatch(r"(?:[0-9]{1,8}(?:d|h|ms|m|s)){1,5}", text):
        raise ValueError(f"{quoted(text)} is not a duration such as 12h or 1h30m")
    spans = _NUMBER_WITH_TIME_UNIT.findall(text)
    return timedelta(milliseconds=sum(int(n) * _MILLISECONDS_IN_UNIT[unit] for n, unit in spans))


def parse_rate(text: str) -> float:
    """Read `20/s` or `600/min` as calls a second."""
    match = re.fullmatch(rf"({_NUMBER})\s*/\s*([a-z]+)", text.strip().lower())
    if not match or match[2] not in _MILLISECONDS_IN_UNIT or not Decimal(match[1]):
        raise ValueError(f"{quoted(text)} is not a rate such as 20/s or 600/min")
    return float(Fraction(match[1]) * 1000 / _MILLISECONDS_IN_UNIT[match[2]])


def _multiply_rounding_up(number: str, factor: int | Fraction) -> int:
    """Return the exact product, rounded up to a whole number."""
    # Going through Decimal is several times faster than building a Fraction from the text.
    numerator, denominator = Decimal(number).as_integer_ratio()
    return -(-numerator * factor // denominator)
