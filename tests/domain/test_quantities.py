from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain import quantities
from pcm.domain.quantities import parse_bytes, parse_cores, parse_duration, parse_rate

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("1.5Gi", 1_610_612_736),
        ("512Mi", 536_870_912),
        ("129e6", 129_000_000),
        ("129M", 129_000_000),
        ("9007199254740993", 2**53 + 1),
        ("1500m", 2),
    ],
)
def test_a_platforms_size_is_exact(text, size):
    assert parse_bytes(text, bare=True) == size


@pytest.mark.parametrize("text", ["", "lots", "-1Gi", "1,5Gi", "nan", "1e99", "8Ei", "６４Gi"])
def test_a_bad_size_is_refused_and_never_zero(text):
    with pytest.raises(ValueError, match="size"):
        parse_bytes(text, bare=True)


@pytest.mark.parametrize("text", ["64Gi", "64GiB", "64 gib", "65536Mi", "0.0625Ti"])
def test_spellings_of_one_size_agree(text):
    assert parse_bytes(text) == 64 * 2**30


@pytest.mark.parametrize("parse", [parse_bytes, parse_duration])
def test_a_bare_number_needs_a_unit(parse):
    with pytest.raises(ValueError, match="needs a unit"):
        parse("64")


@pytest.mark.parametrize(("text", "cores"), [("8", 8), ("0.5", 0.5), ("1500m", 1.5)])
def test_cores_are_whole_fractional_or_thousandths(text, cores):
    assert parse_cores(text) == cores


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1h30m", 5400), ("1.5 Hours", 5400), ("12:00:00", 43200), ("2-01:00:05", 176405)],
)
def test_durations_are_spans_or_clocks(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    "text", ["1h30", "12:00", "-1h", "1.5.5h", "1 fortnight", "3651d", "1s" * 51]
)
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ValueError, match=r"not a duration|ten years"):
        parse_duration(text)


def test_a_rate_is_in_calls_a_second():
    assert parse_rate("600/min") == 10


def test_a_long_value_is_cut_short_in_the_error():
    with pytest.raises(ValueError, match=r"^'x{60}\.\.\.' is not a size"):
        parse_bytes("x" * 100_000)


@seeded
@given(st.integers(0, 2**63 - 1))
def test_sizes_round_trip(size):
    assert parse_bytes(quantities.format_bytes(size)) == size


@seeded
@given(st.integers(0, 3650 * 86_400_000))
def test_durations_round_trip(milliseconds):
    duration = timedelta(milliseconds=milliseconds)
    assert parse_duration(quantities.format_duration(duration)) == duration


@seeded
@given(st.text("0123456789.eE+-:/ Gimshd", max_size=12))
def test_any_text_is_refused_or_within_bounds(text):
    with suppress(ValueError):
        assert 0 <= parse_bytes(text, bare=True) < 2**63
    with suppress(ValueError):
        assert 0 <= parse_cores(text) <= 1_000_000
    with suppress(ValueError):
        assert timedelta(0) <= parse_duration(text) <= timedelta(days=3650)
    with suppress(ValueError):
        assert parse_rate(text) > 0
