"""Works out the geometry of the spending charts.

Positions are percentages of a chart's box. So a chart fills any width, and its text keeps its size.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from pcm.domain.billing.spending import Ranking

MOST_COLOURS = 5
OTHER = "other"
_MOST_INTERVALS = 5
_UNITS = ((10**12, "T"), (10**9, "G"), (10**6, "M"), (1000, "k"))


class Span(NamedTuple):
    """Where a bar lies along its axis."""

    start: float
    length: float


class Scale(NamedTuple):
    low: Decimal
    high: Decimal

    @classmethod
    def covering(cls, amounts: Iterable[Decimal]) -> "Scale":
        with_zero = [Decimal(0), *amounts]
        low, high = min(with_zero), max(with_zero)
        return cls(low, high if high > low else Decimal(1))

    def percent(self, amount: Decimal) -> float:
        return round(float(100 * (amount - self.low) / (self.high - self.low)), 2)

    def span(self, one_end: Decimal, other_end: Decimal) -> Span:
        start, end = sorted(map(self.percent, (one_end, other_end)))
        return Span(start, round(end - start, 2))


class Day(NamedTuple):
    date: date
    costs: Sequence[Decimal]
    """The cost of each of the chart's series."""
    segments: Sequence[tuple[str, Span]]
    """The colour and the height of each part of the day's bar. Refunds hang below zero."""


class DailyChart(NamedTuple):
    series: Sequence[tuple[str | None, str]]
    """Each platform's name and colour. The name None stands for all the other platforms."""
    days: Sequence[Day]
    ticks: Sequence[tuple[str, float]]
    """The label and the height of each grid line."""


def bars(ranking: Ranking) -> list[Span]:
    """Return a bar for each of the top shares, and one more for the others."""
    costs = [*(share.cost for share in ranking.top), ranking.cost_of_others]
    scale = Scale.covering(costs)
    return [scale.span(Decimal(0), cost) for cost in costs]


def daily_chart(days: Mapping[date, Mapping[str, Decimal]], platforms: Ranking) -> DailyChart:
    """Return a stack for each day, in which the top platforms have their colours of `bars`."""
    named = [share.name for share in platforms.top if share.name]
    series: list[tuple[str | None, str]] = [(x, str(n)) for n, x in enumerate(named, 1)]
    # A platform whose charges were all refunded is not ranked, but still shows on single days.
    if any(cost and x not in named for costs in days.values() for x, cost in costs.items()):
        series.append((None, OTHER))
    rows = {day: _costs_of_series(costs, named)[: len(series)] for day, costs in days.items()}
    stacks = {day: _stack(costs) for day, costs in rows.items()}
    needed = Scale.covering(end for stack in stacks.values() for _, end in stack)
    ticks = _ticks(needed)
    scale = Scale(needed.low, ticks[-1])

    def segments(day: date) -> list[tuple[str, Span]]:
        parts = zip(series, stacks[day], strict=True)
        return [(colour, scale.span(*ends)) for (_, colour), ends in parts if ends[0] != ends[1]]

    return DailyChart(
        series,
        [Day(day, costs, segments(day)) for day, costs in rows.items()],
        [(_short(tick), scale.percent(tick)) for tick in ticks],
    )


def _costs_of_series(costs: Mapping[str, Decimal], named: Sequence[str]) -> list[Decimal]:
    others = sum((cost for name, cost in costs.items() if name not in named), Decimal(0))
    return [*(costs.get(name, Decimal(0)) for name in named), others]


def _stack(costs: Sequence[Decimal]) -> list[tuple[Decimal, Decimal]]:
    """Return both ends of each cost, when charges are stacked upwards and refunds downwards."""
    reached, ends = {True: Decimal(0), False: Decimal(0)}, []
    for cost in costs:
        start = reached[cost > 0]
        reached[cost > 0] += cost
        ends.append((start, start + cost))
    return ends


def _ticks(scale: Scale) -> list[Decimal]:
    """Return round amounts at equal steps, from within the scale up to or beyond its top."""
    least = (scale.high - scale.low) / _MOST_INTERVALS
    steps = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    step = next(each for each in steps if each >= least)
    return [step * n for n in range(math.ceil(scale.low / step), math.ceil(scale.high / step) + 1)]


def _short(amount: Decimal) -> str:
    size, unit = next((each for each in _UNITS if abs(amount) >= each[0]), (1, ""))
    return f"{(amount / size).normalize():f}{unit}"
