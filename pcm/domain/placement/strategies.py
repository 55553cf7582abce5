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
    """Divide `count` among the names in proportion to their weights, by largest remainder.

    Equal remainders are settled in favour of the heavier weight, and then of the first name.
    """
    total = sum(weights.values())
    quotients = {name: divmod(count * weight, total) for name, weight in weights.items()}
    left_over = count - sum(whole for whole, _ in quotients.values())
    rounded_up = sorted(weights, key=lambda name: (-quotients[name][1], -weights[name]))[:left_over]
    return {name: whole + (name in rounded_up) for name, (whole, _) in quotients.items()}
