"""The geometry of a sweep's plot."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.domain.jobs.sweep_points import Parameter, PointResult, is_higher_better
from pcm.domain.states import JobState
from pcm.server.console.pages.sweep.axes import Scale, parameter_axis
from pcm.server.console.pages.sweep.plot import MOST_MARKS, plot_of

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def parameter(*values):
    return Parameter("x", tuple(map(str, values)), 1)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (("1e-4", "1e-3", "1e-2"), "log"),
        ((16, 32, 64, 128), "log"),
        (range(1, 21), "linear"),
        ((0, 0.01, 0.1), "linear"),
        ((1, 100), "linear"),
        (("adam", "sgd"), "category"),
        ((1, 2, "inf"), "category"),
    ],
)
def test_an_axis_suits_its_values(values, kind):
    assert parameter_axis(parameter(*values), None).kind == kind


def test_a_log_axis_spaces_factors_evenly_and_keeps_the_values_as_written():
    ticks = parameter_axis(parameter("1e-2", "1e-4", "0.001"), None).ticks

    assert {x.label: round(x.at, 2) for x in ticks} == {"1e-4": 0.05, "0.001": 0.5, "1e-2": 0.95}


def test_ticks_are_round_numbers():
    assert [x.label for x in Scale(0.07, 0.93).ticks()] == ["0.2", "0.4", "0.6", "0.8"]
    assert [x.label for x in Scale(0.5, 2000, True).ticks()] == ["1", "10", "100", "1000"]


@given(FINITE, FINITE, st.booleans())
def test_any_two_numbers_give_a_few_different_ticks_within_the_plot(one, other, is_log):
    low, high = sorted((one, other))
    scale = Scale(low, high, is_log and low > 0)

    ticks = scale.ticks()

    assert 1 <= len({x.label for x in ticks}) == len(ticks) <= 8
    assert all(0 <= at <= 1 for at in (scale.place(low), scale.place(high), *(x.at for x in ticks)))


def test_thinning_keeps_the_best_and_an_outlier():
    values = [n * 7919 % 10_000 for n in range(9_999)] + [20_000]
    points = [
        PointResult(n, f"j{n}", JobState.SUCCEEDED, x, False, None) for n, x in enumerate(values)
    ]

    plot = plot_of(sorted(points, key=lambda x: x.value), parameter(*range(10_000)), None, None)

    assert plot.is_thinned
    assert MOST_MARKS // 3 < len(plot.marks) <= MOST_MARKS
    assert (plot.marks[0].point.value, plot.marks[-1].point.value) == (20_000, 0)


def test_the_better_direction_is_guessed_from_the_name():
    lower = ["val_loss", "Loss/train", "top1_error", "WER", "eval_ppl", "rmse"]
    higher = ["accuracy", "f1", "bleu", "answer_score", "sentiment", "confidence"]

    assert [name for name in lower + higher if is_higher_better(name)] == higher
