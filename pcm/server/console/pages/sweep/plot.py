"""Lays out the plot of a sweep's metric against one of its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pcm.domain.jobs.sweep_points import Parameter, PointResult
from pcm.server.console.pages.sweep.axes import ParameterAxis, Scale, Tick, parameter_axis

MOST_MARKS = 500
_FINEST_CELLS = 200


class Mark(NamedTuple):
    x: float
    y: float
    point: PointResult


@dataclass(frozen=True)
class Plot:
    parameter: Parameter
    x_axis: ParameterAxis
    y_ticks: Sequence[Tick]
    is_y_log: bool
    marks: Sequence[Mark]
    """The best comes last, so that it is drawn over the others."""
    is_thinned: bool


def plot_of(
    ranked: Sequence[PointResult], parameter: Parameter, x_scale: str | None, y_scale: str | None
) -> Plot:
    """Plot points that all have a value, the best first. A log scale needs all to be positive."""
    values = [each.value or 0 for each in ranked]
    low, high = min(values), max(values)
    y_axis = Scale(low, high, is_log=y_scale == "log" and low > 0)
    x_axis = parameter_axis(parameter, x_scale)
    marks = [
        Mark(x_axis.places[parameter.index_at(each.point)], y_axis.place(value), each)
        for each, value in zip(ranked, values, strict=True)
    ][::-1]
    shown = _thinned(marks)
    return Plot(parameter, x_axis, y_axis.ticks(), y_axis.is_log, shown, len(shown) < len(marks))


def _thinned(marks: list[Mark]) -> list[Mark]:
    """Keep the last mark in each cell of a grid that is coarse enough to leave only so many."""
    cells = _FINEST_CELLS
    while len(marks) > MOST_MARKS:
        last = {(int(x * cells), int(y * cells)): n for n, (x, y, _) in enumerate(marks)}
        marks = [marks[n] for n in sorted(last.values())]
        cells = cells * 2 // 3
    return marks
