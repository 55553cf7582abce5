from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.domain.billing import price
from pcm.domain.jobs import run_times
from tests.domain.test_price import HOUR, START, after_report_of, placed

WRONG = [-8 * HOUR, 8 * HOUR]


def seen_running_from_1_to_2(**times):
    attempt = after_report_of(placed(Decimal(1)), "pending", 0.9)
    return after_report_of(after_report_of(attempt, "running", 1, **times), "running", 2, **times)


def test_times_that_agree_with_ours_are_kept_exactly():
    start, end = START + 0.95 * HOUR, START + 2.5 * HOUR
    attempt = seen_running_from_1_to_2(started_at=start)

    attempt = after_report_of(attempt, "succeeded", 3, ended_at=end)

    assert (attempt.started_at, attempt.ended_at) == (start, end)
    assert (attempt.run_time, attempt.estimated) == (end - start, False)


@pytest.mark.parametrize("skew", WRONG)
@pytest.mark.parametrize("field", ["started_at", "ended_at"])
def test_a_start_or_an_end_alone_is_not_set_against_our_clock(skew, field):
    attempt = seen_running_from_1_to_2()

    attempt = after_report_of(attempt, "failed", 2.1, **{field: START + 2 * HOUR + skew})

    assert (attempt.run_time, attempt.estimated) == (HOUR, True)


def test_a_clock_that_is_put_right_during_the_run_adds_no_hours():
    wrong_start = START - 7 * HOUR
    attempt = seen_running_from_1_to_2(started_at=wrong_start)

    attempt = after_report_of(
        attempt, "succeeded", 3, started_at=wrong_start, ended_at=START + 2.5 * HOUR
    )

    assert (attempt.run_time, attempt.estimated) == (1.5 * HOUR, True)


@pytest.mark.parametrize("skew", [timedelta(0), *WRONG])
def test_a_job_first_seen_long_after_its_start_is_dated_by_its_count_of_seconds(skew):
    times = {"started_at": START + 9 * HOUR + skew, "run_seconds": 9 * 3600}

    attempt = after_report_of(placed(Decimal(1)), "running", 18, **times)

    assert (attempt.started_at, price.run_time(attempt)) == (START + 9 * HOUR, 9 * HOUR)


def test_a_wrong_start_that_an_earlier_release_stored_is_not_charged():
    wrong_start = START - 7 * HOUR
    attempt = replace(seen_running_from_1_to_2(), started_at=wrong_start, estimated=False)

    ended = after_report_of(attempt, "succeeded", 3, ended_at=wrong_start + 1.5 * HOUR)

    assert price.run_time(attempt) == 2 * HOUR
    assert (ended.run_time, ended.started_at >= START) == (1.5 * HOUR, True)


@given(st.integers(-86400, 86400), st.integers(0, 40), st.integers(1, 40), st.booleans())
def test_no_skew_changes_the_charge_or_moves_the_run_outside_the_jobs_life(
    skew, waited, ran, watched
):
    start = START + waited * HOUR + timedelta(seconds=skew)
    attempt = placed(Decimal(1))
    if watched:
        attempt = after_report_of(attempt, "pending", waited)
        attempt = after_report_of(attempt, "running", waited, started_at=start)
        attempt = after_report_of(attempt, "running", waited + ran, started_at=start)
        assert abs(price.run_time(attempt) - ran * HOUR) <= run_times.TOLERANCE

    times = {"started_at": start, "ended_at": start + ran * HOUR}
    attempt = after_report_of(attempt, "succeeded", waited + ran + 1, **times)

    assert attempt.run_time == attempt.ended_at - attempt.started_at == ran * HOUR
    assert attempt.started_at >= START - run_times.TOLERANCE
    assert attempt.ended_at <= START + (waited + ran + 1) * HOUR + run_times.TOLERANCE


def test_an_end_before_the_start_does_not_make_the_run_free():
    start = START + 0.95 * HOUR
    attempt = seen_running_from_1_to_2(started_at=start)

    attempt = after_report_of(attempt, "succeeded", 2.1, ended_at=START - 6 * HOUR)

    assert (attempt.run_time, attempt.estimated) == (START + 2 * HOUR - start, True)


def test_a_job_that_is_shown_running_long_after_its_end_keeps_its_times():
    start, end = START + 0.95 * HOUR, START + 1.5 * HOUR
    attempt = seen_running_from_1_to_2(started_at=start)

    attempt = after_report_of(attempt, "succeeded", 2.1, started_at=start, ended_at=end)

    assert (attempt.started_at, attempt.ended_at, attempt.run_time) == (start, end, end - start)


@pytest.mark.parametrize("skew", [timedelta(0), *WRONG])
@pytest.mark.parametrize("seconds", [None, 60])
def test_a_platform_that_starts_the_job_again_does_not_move_its_start(skew, seconds):
    first = seen_running_from_1_to_2(started_at=START + HOUR + skew)
    again = {"started_at": START + 4 * HOUR + skew, "run_seconds": seconds}

    attempt = after_report_of(after_report_of(first, "pending", 3), "running", 4, **again)

    assert attempt.started_at == first.started_at
