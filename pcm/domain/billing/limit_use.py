"""How much of their limits users and organisations are using."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from pcm.domain.billing.accounts import Usage
from pcm.domain.billing.quota import Limit, Measure, QuotaFilter, Scope
from pcm.domain.billing.quota_check import QuotaChecker


class LimitUse(NamedTuple):
    """The limits on one user or organisation that have the same filter, and the use under them."""

    scope: Scope
    subject: str
    narrowing: QuotaFilter
    used: Usage
    """Its amounts of money are complete only if one of the limits is a budget."""
    limits: Mapping[Measure, Limit]

    @property
    def fullness(self) -> float:
        """The largest share of a limit that is in use. It is above 1 if a limit is exceeded."""
        return max(_share(self.used.amount_of(x), limit.amount) for x, limit in self.limits.items())


def uses_of(checker: QuotaChecker, scope: Scope, subject: str) -> Iterator[LimitUse]:
    """Yield the use under each filter for which the subject has a limit."""
    by_narrowing: dict[QuotaFilter, dict[Measure, Limit]] = {}
    for limit in checker.limits(scope, subject):
        by_narrowing.setdefault(limit.quota.narrowing, {})[limit.measure] = limit
    for narrowing, limits in by_narrowing.items():
        yield LimitUse(scope, subject, narrowing, checker.used(scope, subject, narrowing), limits)


def _share(used: int | Decimal, limit: int | Decimal) -> float:
    # A limit of 0 forbids something, and there may be one for each user. If those counted as full,
    # they would hide the limits that are really running out.
    if not limit:
        return math.inf if used > 0 else 0
    return float(used) / float(limit)
