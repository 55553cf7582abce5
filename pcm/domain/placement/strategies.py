"""The ways to choose among platforms that could all take a job."""

from collections.abc import Mapping
from enum import StrEnum


class Strategy(StrEnum):
    CHEAPEST = "cheapest"
    LEAST_LOADED = "least-loaded"
    ORDERED = "ordered"
    WEIGHTED = "weighted"


STRATEGIES = {strategy.value: strategy for strategy in Strategy}


def apportion(count: int, weights: Mapping[str, int]) -> dict[str, int]:
    """Divide by largest remainder. Ties go to the heavier weight, and then to the first named."""
    total = sum(weights.values())
    exact = {name: divmod(count * weight, total) for name, weight in weights.items()}
    spare = count - sum(whole for whole, _ in exact.values())
    lucky = sorted(weights, key=lambda name: (-exact[name][1], -weights[name]))[:spare]
    return {name: whole + (name in lucky) for name, (whole, _) in exact.items()}
