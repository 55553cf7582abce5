"""A month's spending, divided by day and among those who spent the most."""

import calendar
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from pcm.domain.billing.chargeback import Grouping


class Share(NamedTuple):
    name: str | None
    """None stands for the jobs that no organisation pays for."""
    cost: Decimal


class Ranking(NamedTuple):
    """The users, organisations or platforms that cost the most, and the rest as one sum."""

    top: list[Share]
    others: int
    cost_of_others: Decimal

    @property
    def size(self) -> int:
        return len(self.top) + self.others


@dataclass(frozen=True, kw_only=True)
class Spending:
    """One month's spending. A figure that `UsageTotal` also has means the same here."""

    month: str
    months: list[str]
    """Every month from the current one back to that of the ledger's first line."""
    timezone: str
    cost: Decimal
    corrections: Decimal
    unpriced_time: timedelta
    running: int
    accrued: Decimal
    jobs_left_out: int
    """How many jobs are running, if they are too many to be in `running` and `accrued`."""
    cost_of_duplicates: Decimal
    """What the operator pays for `twin` lines. It is not a part of any other figure."""
    days: Mapping[date, Mapping[str, Decimal]]
    """The cost on each platform, for every day of the month."""
    rankings: Mapping[Grouping, Ranking]


def summed(shares: Iterable[Share]) -> list[Share]:
    """Add up the shares that have the same name."""
    totals: defaultdict[str | None, Decimal] = defaultdict(Decimal)
    for name, cost in shares:
        totals[name] += cost
    return [Share(*each) for each in totals.items()]


def rank(shares: Iterable[Share], most: int) -> Ranking:
    """Name the `most` largest shares. A refund is as large as a charge of the same size."""
    by_size = sorted((x for x in shares if x.cost), key=lambda x: (-abs(x.cost), x.name or ""))
    top, rest = by_size[:most], by_size[most:]
    top.sort(key=lambda share: -share.cost)
    return Ranking(top, len(rest), sum((share.cost for share in rest), Decimal(0)))


def days_of(month: str) -> list[date]:
    first = date.fromisoformat(f"{month}-01")
    return [first + timedelta(n) for n in range(calendar.monthrange(first.year, first.month)[1])]


def months_back(last: str, first: str) -> list[str]:
    """Return the months from `last` back to `first`, both included."""
    start, stop = (int(each[:4]) * 12 + int(each[5:]) - 1 for each in (last, first))
    return [f"{number // 12:04}-{number % 12 + 1:02}" for number in range(start, stop - 1, -1)]
