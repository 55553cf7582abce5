"""Amounts of money, which are exact to a millionth of the installation's unit."""

import re
from decimal import ROUND_HALF_EVEN, Decimal

from pcm.domain.parsing.field_errors import quoted

MILLIONTH = Decimal("0.000001")
MAX_AMOUNT = Decimal(10**12)


def parse_amount(text: str) -> Decimal:
    """Parse an amount that a person typed. Raise `ValueError` instead of rounding it."""
    if not re.fullmatch(r"[+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})", text.strip()):
        raise ValueError(f"{quoted(text)} is not an amount such as 6 or 0.25")
    amount = Decimal(text.strip())
    if amount < 0:
        raise ValueError(f"{quoted(text)} is negative")
    if amount > MAX_AMOUNT:
        raise ValueError(f"{quoted(text)} is larger than {MAX_AMOUNT:,}")
    if amount != rounded(amount):
        raise ValueError(f"{quoted(text)} has more than six decimal places")
    return abs(amount)


def rounded(amount: Decimal) -> Decimal:
    """Return the amount rounded to a millionth, with halves going to the even digit."""
    return amount.quantize(MILLIONTH, ROUND_HALF_EVEN)


def format_amount(amount: Decimal) -> str:
    """Return the amount with at least two decimal places, and up to six if it needs them."""
    whole, _, places = f"{rounded(amount):f}".partition(".")
    return f"{whole}.{places.rstrip('0').ljust(2, '0')}"
