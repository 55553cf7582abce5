"""What attempts cost."""

from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal

from pcm.domain import money
from pcm.domain.records import AttemptRecord
from pcm.domain.sightings import observed_run_time

_MICROSECOND = timedelta(microseconds=1)
_HOUR = timedelta(hours=1) // _MICROSECOND


def run_time(attempt: AttemptRecord) -> timedelta:
    """For an active attempt, the time up to its last sighting."""
    return observed_run_time(attempt) if attempt.run_time is None else attempt.run_time


def attempt_cost(attempt: AttemptRecord) -> Decimal | None:
    """None if it ran at an unknown price. What never ran costs nothing at any price."""
    time, price = run_time(attempt), attempt.spec.unit_price
    if price is None:
        return None if time else Decimal(0)
    return money.rounded(price * attempt.nodes * (time // _MICROSECOND) / _HOUR)


def job_cost(attempts: Iterable[AttemptRecord]) -> Decimal | None:
    costs = [attempt_cost(attempt) for attempt in attempts]
    return None if None in costs else sum(filter(None, costs), Decimal(0))
