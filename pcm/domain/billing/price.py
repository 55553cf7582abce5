"""What attempts cost."""

from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal, localcontext

from pcm.domain import money
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.jobs.status_updates import observed_run_time

_MICROSECOND = timedelta(microseconds=1)
_HOUR = timedelta(hours=1) // _MICROSECOND


def run_time(attempt: AttemptRecord) -> timedelta:
    """For an active attempt, the time up to its last sighting."""
    return observed_run_time(attempt) if attempt.run_time is None else attempt.run_time


def cost(unit_price: Decimal, nodes: int, time: timedelta) -> Decimal:
    # The default of 28 digits would round the product before it is divided.
    with localcontext(prec=60):
        return money.rounded(unit_price * nodes * (time // _MICROSECOND) / _HOUR)


def worst_case(spec: Spec, nodes: int, max_runtime: timedelta | None) -> Decimal | None:
    """The most that one attempt can cost, if that is known."""
    if spec.unit_price is None or max_runtime is None:
        return None
    return cost(spec.unit_price, nodes, max_runtime)


def attempt_cost(attempt: AttemptRecord) -> Decimal | None:
    return charge(attempt, run_time(attempt))


def charge(attempt: AttemptRecord, time: timedelta) -> Decimal | None:
    """None if the price is unknown. What never ran costs nothing at any price."""
    if attempt.spec.unit_price is None:
        return None if time else Decimal(0)
    amount = cost(attempt.spec.unit_price, attempt.nodes, time)
    # An amount too large to store must not keep the attempt, and its batch, from ending.
    return amount if amount <= money.MAX_AMOUNT else None


def job_cost(attempts: Iterable[AttemptRecord], corrections: Decimal | None) -> Decimal | None:
    """None if some of its time has no price, until a correction has settled that."""
    costs = [attempt_cost(attempt) for attempt in attempts]
    if None in costs and corrections is None:
        return None
    return sum(filter(None, [*costs, corrections]), Decimal(0))
