"""Reports a month's spending by day, user, organisation and platform."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

from pcm.domain.billing.chargeback import Grouping
from pcm.domain.billing.ledger import LineType, month_of
from pcm.domain.billing.spending import Share, Spending, days_of, months_back, rank, summed
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.services.billing.bookkeeping import accrued_lines
from pcm.services.shared.context import Context
from pcm.store import ledger, spending, usage

MOST_RUNNING_JOBS = 1000
"""How many running jobs are priced for a report. Each has to be read in full."""
_YEARS = range(2000, 3000)


def of_month(context: Context, month: str | None, most_named: int) -> Spending:
    """Return the spending that the caller may see. The month defaults to the current one.

    Each ranking names at most `most_named` subjects. The figures agree with `bookkeeping.totals`.
    """
    owners = context.require(Action.READ_USAGE)
    if month and int(month[:4]) not in _YEARS:
        raise InvalidInput(f"month: expected one from {_YEARS[0]} to {_YEARS[-1]}", field="month")
    with context.db.read() as tx:
        zone = ledger.zone(tx)
        this_month = month_of(tx.now, zone)
        month = month or this_month
        dates = days_of(month)
        totals = spending.by_day(
            tx, month, [datetime.combine(day, time(), zone) for day in dates], owners
        )
        payers = spending.by_payer(tx, month, owners)
        started = usage.started_jobs(tx, owners)
        has_few = len(started) <= MOST_RUNNING_JOBS
        running = [x for x in accrued_lines(tx, started if has_few else []) if x.month == month]
        first_month = min(spending.first_month(tx) or this_month, this_month)

    def amount_of(*types: LineType) -> Decimal:
        return sum((total.amount for total in totals if total.type in types), Decimal(0))

    charged = [total for total in totals if total.type is not LineType.TWIN]
    days: dict[date, dict[str, Decimal]] = {day: {} for day in dates}
    for total in charged:
        costs = days[dates[total.day]]
        costs[total.platform] = costs.get(total.platform, 0) + total.amount
    shares = {
        Grouping.USER: (Share(each.user, each.cost) for each in payers),
        Grouping.ORG: (Share(each.org, each.cost) for each in payers),
        Grouping.PLATFORM: (Share(each.platform, each.amount) for each in charged),
    }
    return Spending(
        month=month,
        months=months_back(this_month, first_month),
        timezone=str(zone),
        cost=amount_of(LineType.CHARGE, LineType.CORRECTION),
        corrections=amount_of(LineType.CORRECTION),
        unpriced_time=sum((total.unpriced_time for total in charged), timedelta(0)),
        running=len(running),
        accrued=sum((line.amount for line in running if line.amount), Decimal(0)),
        jobs_left_out=0 if has_few or month != this_month else len(started),
        cost_of_duplicates=amount_of(LineType.TWIN),
        days=days,
        rankings={by: rank(summed(parts), most_named) for by, parts in shares.items()},
    )
