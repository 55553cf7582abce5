from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain.money import format_amount, parse_amount


@pytest.mark.parametrize(("text", "shown"), [("6", "6.00"), (".125", "0.125"), ("-0", "0.00")])
def test_an_amount_shows_at_least_two_places(text, shown):
    assert format_amount(parse_amount(text)) == shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,000", "not an amount"),
        ("NaN", "not an amount"),
        ("-1", "negative"),
        ("0.0000001", "six decimal places"),
        ("9" * 30, "larger than"),
    ],
)
def test_an_amount_is_refused_rather_than_adjusted(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_amount(text)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**18))
def test_amounts_round_trip(millionths):
    amount = Decimal(millionths).scaleb(-6)
    assert parse_amount(format_amount(amount)) == amount
