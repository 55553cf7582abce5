from datetime import UTC, datetime, timedelta

import pytest

from pcm import InvalidInput
from pcm.domain.schedules.timetable import Timetable, parse_cron


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        # In Berlin, 02:00 becomes 03:00 at 01:00 UTC on 28 March 2027.
        ("30 2 * * *", "2027-03-27T00:00", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        ("15,45 2 * * *", "2027-03-28T00:00", ["03-28T01:00", "03-29T00:15"]),
        ("*/30 2 * * *", "2027-03-28T00:00", ["03-29T00:00"]),
        # There, 03:00 becomes 02:00 at 01:00 UTC on 31 October.
        ("30 2 * * *", "2027-10-31T00:00", ["10-31T00:30", "11-01T01:30"]),
        ("30 2 * * *", "2027-10-31T01:10", ["11-01T01:30"]),
        ("30 * * * *", "2027-10-31T00:00", ["10-31T00:30", "10-31T01:30", "10-31T02:30"]),
    ],
)
def test_daylight_saving(cron, start, expected):
    timetable, moment = Timetable(cron, "Europe/Berlin"), utc(start)

    for each in expected:
        moment = timetable.after(moment)
        assert moment == utc(f"2027-{each}")


@pytest.mark.parametrize(
    ("cron", "expected"),
    [("* * * * *", "2037-06-15T12:34"), ("0 0 1 1 *", "2037-01-01"), ("0 0 1 1 */7", "2034-01-01")],
)
def test_the_latest_occurrence_after_ten_years(cron, expected):
    latest = Timetable(cron, "UTC").latest(utc("2027-01-01"), utc("2037-06-15T12:34:56"))

    assert latest == utc(expected)


def test_an_occurrence_that_is_on_time_is_the_latest():
    due = utc("2027-01-01T02:00")

    for late in (0, 1, 86_399):
        assert Timetable("0 2 * * *", "UTC").latest(due, due + timedelta(seconds=late)) == due


def test_runs_are_counted_on_a_day_that_has_any():
    assert Timetable("*/10 0-1 29 2 *", "Asia/Shanghai").runs_in_a_day() == 12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 2 * *", "expected minute, hour"),
        ("* * * * * *", "expected minute, hour"),
        ("@reboot", "expected minute, hour"),
        ("0 24 * * *", "bad hour"),
        ("0 0 31 2 *", "bad day-of-month"),
        ("0 0 * * ²L", "bad day-of-week"),
        ("0 0 L-3 * *", "bad day-of-month"),
    ],
)
def test_a_malformed_expression_is_refused(text, message):
    with pytest.raises(InvalidInput, match=message):
        parse_cron(text)


def test_an_expression_that_no_date_matches_is_refused():
    with pytest.raises(InvalidInput, match="no date matches"):
        Timetable(parse_cron("0 0 */31 * MON#2"), "UTC").after(utc("2027-01-01"))
