"""Shows a page of jobs, with the filters and the counts by state."""

from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Response

from pcm.domain.errors import InvalidInput, NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.browsing import STOPPABLE, JobListing
from pcm.domain.kinds import Kind
from pcm.domain.reasons import Code
from pcm.server import replies
from pcm.server.console.fields import Fields
from pcm.server.console.forms import Failure, Form
from pcm.server.console.page import page
from pcm.server.console.pages.job_list.view import FILTERS, View
from pcm.server.console.visit import Visit
from pcm.services.jobs import browsing

PAGE_SIZE = 50

_TEMPLATE = "job_list/index.html"


@page("GET /", Action.READ_JOBS)
def show(visit: Visit) -> Response:
    filled = [(name, value) for name, value in visit.query.pairs if value]
    if len(filled) < len(visit.query.pairs) and not visit.browser.failure:
        # A form sends its empty fields too, which would clutter an address that people share.
        return visit.browser.redirect(f"/?{urlencode(filled)}" if filled else "/")
    view, owners = View(visit.query), visit.context.require(Action.READ_JOBS)
    with visit.context.reading() as context:
        obstacles = browsing.platform_obstacles(context)
        common = {
            "view": view,
            "titles": FILTERS,
            "platforms": list(obstacles),
            "kinds": list(Kind),
            "sees_others": owners is None or bool(owners.orgs),
        }
        try:
            query, start = view.query(), view.cursor()
            listing = browsing.list_page(context, query, start, PAGE_SIZE)
        except (InvalidInput, NotFound) as error:
            return _show_bad_filter(visit, error, common)
        counts = browsing.count_by_state(context, query)
    in_view = [each for each in query.wanted.states or STOPPABLE if each in STOPPABLE]
    return visit.render(
        _TEMPLATE,
        HTTPStatus.OK,
        **common,
        filter_form=visit.browser.form_for("/"),
        error=None,
        listing=listing,
        choices=list(view.state_choices(query.wanted.states, counts)),
        troubled=_troubled_platforms(listing, query.wanted.platform, obstacles),
        stoppable=STOPPABLE if visit.may(Action.STOP_JOBS) else (),
        any_stoppable=any(not counts[each].is_zero for each in in_view),
    )


@page("GET /jobs", Action.READ_JOBS)
def redirect_to_front(visit: Visit) -> Response:
    return visit.browser.redirect("/" + visit.browser.here.removeprefix(visit.browser.path))


def _show_bad_filter(
    visit: Visit, error: InvalidInput | NotFound, common: Mapping[str, object]
) -> Response:
    """Show the filters as they were typed, with the error at its field."""
    typed = Fields((("form", visit.browser.form_for("/").id), *visit.query.pairs))
    form = Form("/", "", visit.browser.here, Failure(typed, error))
    return visit.render(
        _TEMPLATE, replies.status_of(error), **common, filter_form=form, error=error
    )


def _troubled_platforms(
    listing: JobListing, chosen: str | None, obstacles: Mapping[str, Code | None]
) -> dict[str, Code]:
    """Return the platforms whose jobs are in view, and about which PCM has no fresh news."""
    in_use = {name for row in listing.rows if not row.job.state.final for name in row.platforms}
    return {name: code for name, code in obstacles.items() if code and name in {*in_use, chosen}}
