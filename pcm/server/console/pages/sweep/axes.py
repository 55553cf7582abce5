"""The axes of a plot: where a value lies along one, and where its labels go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pcm.domain.jobs.sweep_points import Parameter

_MARGIN = 0.05
_TICKS = 5
_MOST_CATEGORY_TICKS = 12
_CLOSEST_TICKS = 0.12


class Tick(NamedTuple):
    at: float
    """From 0 at the start of the axis to 1 at its end."""
    label: str


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    is_log: bool = False

    def place(self, value: float) -> float:
        """Return where a value from `low` to `high` lies, from 0 to 1."""
        low, high = self._even(self.low), self._even(self.high)
        share = (self._even(value) - low) / (high - low) if high > low else 0.5
        return _MARGIN + share * (1 - 2 * _MARGIN)

    def ticks(self) -> list[Tick]:
        values = self._powers_of_ten() if self.is_log else []
        if len(values) < 2:
            values = self._round_numbers()
        # Labels get as many digits as it takes to tell them apart.
        digits = next((n for n in range(6, 17) if _all_differ(values, n)), 17)
        return [Tick(self.place(value), f"{value:.{digits}g}") for value in values]

    def _even(self, value: float) -> float:
        # Halving keeps the difference between any two numbers finite.
        return math.log10(value) if self.is_log else value / 2

    def _powers_of_ten(self) -> list[float]:
        powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
        return [10.0**power for power in powers[:: len(powers) // (_TICKS + 1) + 1]]

    def _round_numbers(self) -> list[float]:
        if not 1e-300 < (span := self.high - self.low) < 1e300:
            return sorted({self.low, self.high})
        unit = 10.0 ** math.floor(math.log10(span / _TICKS))
        step = next(unit * n for n in (1, 2, 5, 10) if span / (unit * n) <= _TICKS + 1)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return sorted({min(max(n * step, self.low), self.high) for n in multiples})


@dataclass(frozen=True)
class ParameterAxis:
    kind: str
    """`linear`, `log` or `category`."""
    places: Sequence[float]
    """Where each of the parameter's values lies."""
    ticks: Sequence[Tick]


def parameter_axis(parameter: Parameter, wanted: str | None) -> ParameterAxis:
    """Return an axis of the wanted kind if the values allow it, or else what suits them."""
    numbers, labels = parameter.numbers, parameter.values
    if numbers is None or wanted == "category":
        places = [(index + 0.5) / len(labels) for index in range(len(labels))]
        step = math.ceil(len(labels) / _MOST_CATEGORY_TICKS)
        return ParameterAxis("category", places, list(map(Tick, places[::step], labels[::step])))
    low, high = min(numbers), max(numbers)
    is_log = low > 0 and (wanted == "log" if wanted else _grows_by_factors(numbers))
    scale = Scale(low, high, is_log)
    places = list(map(scale.place, numbers))
    has_room = all(b - a >= _CLOSEST_TICKS for a, b in pairwise(sorted(places)))
    ticks = list(map(Tick, places, labels)) if has_room else scale.ticks()
    return ParameterAxis("log" if is_log else "linear", places, ticks)


def _grows_by_factors(numbers: Sequence[float]) -> bool:
    """Return whether these positive numbers are spread more evenly on a logarithmic scale."""
    low, high, middle = min(numbers), max(numbers), median(numbers)
    return high >= 8 * low and middle < (math.sqrt(low) * math.sqrt(high) + (low + high) / 2) / 2


def _all_differ(values: Sequence[float], digits: int) -> bool:
    return len({f"{value:.{digits}g}" for value in values}) == len(values)
