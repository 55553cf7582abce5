"""Shows a month's spending, and who is nearest to a quota or a budget."""

from fastapi import Response

from pcm import arguments
from pcm.client.billing_arguments import as_month
from pcm.domain.billing.chargeback import Grouping
from pcm.domain.billing.quota import Scope
from pcm.domain.identity.policy import Action
from pcm.server.console.page import page
from pcm.server.console.pages.usage import charts
from pcm.server.console.paging import rows_of
from pcm.server.console.visit import Visit
from pcm.services.billing import limit_report, spending_report

_LIMITS_IN_OVERVIEW = 5
# Measuring thousands of users' limits takes as long as the rest of the overview.
_MOST_USERS_FOR_LIMITS = 500


@page("GET /usage", Action.READ_USAGE)
def overview(visit: Visit) -> Response:
    month = as_month(visit.query.optional("month"))
    spending = spending_report.of_month(visit.context, month, charts.MOST_COLOURS)
    # Limits are about the present, and would be misread beside another month's figures.
    is_current = spending.month == spending.months[0]
    owners = visit.context.require(Action.READ_USAGE)
    is_crowded = not owners and spending.rankings[Grouping.USER].size > _MOST_USERS_FOR_LIMITS
    limits = limit_report.fullest_first(visit.context) if is_current and not is_crowded else []
    return visit.render(
        "usage/overview.html",
        owners=owners,
        spending=spending,
        is_current=is_current,
        is_crowded=is_crowded,
        limits=limits[:_LIMITS_IN_OVERVIEW],
        limit_count=len(limits),
        daily=charts.daily_chart(spending.days, spending.rankings[Grouping.PLATFORM]),
        bars={by: charts.bars(ranking) for by, ranking in spending.rankings.items()},
    )


@page("GET /usage/limits", Action.READ_USAGE)
def limits(visit: Visit) -> Response:
    chosen = visit.query.text("scope")
    scope = arguments.member("scope", chosen, Scope) if chosen else None
    found = limit_report.fullest_first(visit.context, scope, visit.query.text("q"))
    return visit.render("usage/limits.html", rows=rows_of(visit.browser, found))
