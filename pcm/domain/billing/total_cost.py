"""The cost of several jobs together."""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple


class TotalCost(NamedTuple):
    amount: Decimal
    is_partial: bool
    """Whether the amount leaves out time that ran at an unknown price."""


def total_cost(costs: Collection[Decimal | None]) -> TotalCost:
    return TotalCost(sum(filter(None, costs), Decimal(0)), None in costs)
