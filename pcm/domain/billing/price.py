"""Calculates what attempts and jobs cost."""

from collections.abc import Iterable
from datetime import timedelta
from decimal import Context, Decimal

from pcm.domain import money
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.jobs.run_times import observed_run_time

_WIDE = Context(prec=60)
_MICROSECOND = timedelta(microseconds=1)
_MICROSECONDS_IN_AN_HOUR = timedelta(hours=1) // _MICROSECOND


def run_time(attempt: AttemptRecord) -> timedelta:
    """Return how long the attempt ran. An active one counts up to its last status report."""
    return observed_run_time(attempt) if attempt.run_time is None else attempt.run_time


def cost(unit_price: Decimal, nodes: int, time: timedelta) -> Decimal:
    """Return price x nodes x hours, rounded to a millionth."""
    # With Decimal's default of 28 digits, the product would be rounded before it is divided.
    product = _WIDE.multiply(unit_price, nodes * (time // _MICROSECOND))
    return money.rounded(_WIDE.divide(product, _MICROSECONDS_IN_AN_HOUR))


def worst_case(spec: Spec, nodes: int, max_runtime: timedelta | None) -> Decimal | None:
    """Return the most that one attempt can cost, or None without a price or a `max_runtime`."""
    if spec.unit_price is None or max_runtime is None:
        return None
    return cost(spec.unit_price, nodes, max_runtime)


def attempt_cost(attempt: AttemptRecord) -> Decimal | None:
    """Return what the attempt has cost so far, or None if that is unknown."""
    return charge(attempt, run_time(attempt))


def charge(attempt: AttemptRecord, time: timedelta) -> Decimal | None:
    """Return the cost of running the attempt for `time`, or None if it cannot be priced.

    No time costs nothing, even if the price is unknown.
    """
    if attempt.spec.unit_price is None:
        return None if time else Decimal(0)
    amount = cost(attempt.spec.unit_price, attempt.nodes, time)
    # An amount that is too large to store counts as unpriced. Otherwise the failed write would keep
    # this attempt, and the others in its batch, from ending.
    return amount if amount <= money.MAX_AMOUNT else None


def job_cost(attempts: Iterable[AttemptRecord], corrections: Decimal | None) -> Decimal | None:
    """Return the cost of a job's attempts plus its corrections.

    Return None if some of the time is unpriced and the job has no correction yet.
    """
    costs = [attempt_cost(attempt) for attempt in attempts]
    if None in costs and corrections is None:
        return None
    return sum(filter(None, [*costs, corrections]), Decimal(0))
