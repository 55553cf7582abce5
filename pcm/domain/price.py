"""What attempts cost."""

from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal

from pcm.domain import money
from pcm.domain.records import AttemptRecord
from pcm.domain.sightings import observed_run_time
from pcm.domain.specs import Spec

_MICROSECOND = timedelta(microseconds=1)
_HOUR = timedelta(hours=1) // _MICROSECOND


def run_time(attempt: AttemptRecord) -> timedelta:
    """For an active attempt, the time up to its last sighting."""
    return observed_run_time(attempt) if attempt.run_time is None else attempt.run_time


def cost(unit_price: Decimal, nodes: int, time: timedelta) -> Decimal:
    return money.rounded(unit_price * nodes * (time // _MICROSECOND) / _HOUR)


def worst_case(spec: Spec, nodes: int, max_runtime: timedelta | None) -> Decimal | None:
    """The most that one attempt can cost, if that is known."""
    if spec.unit_price is None or max_runtime is None:
        return None
    return cost(spec.unit_price, nodes, max_runtime)


def attempt_cost(attempt: AttemptRecord) -> Decimal | None:
    """None if it ran at an unknown price. What never ran costs nothing at any price."""
    time, price = run_time(attempt), attempt.spec.unit_price
    if price is None:
        return None if time else Decimal(0)
    return cost(price, attempt.nodes, time)


def job_cost(attempts: Iterable[AttemptRecord]) -> Decimal | None:
    costs = [attempt_cost(attempt) for attempt in attempts]
    return None if None in costs else sum(filter(None, costs), Decimal(0))
