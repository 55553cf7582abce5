"""A job's log: a page of its own, the parts that its panel asks for, and the download."""

import asyncio
from contextlib import ExitStack
from http import HTTPStatus

from fastapi import Response

from pcm import arguments
from pcm.domain.identity.policy import Action
from pcm.server.callers import Caller
from pcm.server.console.browser import Browser
from pcm.server.console.fields import Fields
from pcm.server.console.page import page
from pcm.server.console.visit import Visit
from pcm.server.downloads import Download, attachment_headers
from pcm.services.jobs import log_browsing, log_scanning
from pcm.services.jobs.log_browsing import After, Around, Before, End, LogView, Place
from pcm.services.jobs.log_scanning import Cursor, Search
from pcm.services.shared.waiting import Waiting


@page("GET /jobs/{id}/log", Action.READ_LOGS)
def show(visit: Visit, id: str) -> Waiting[Response]:
    view = yield from _view(visit, id)
    found = (yield from _search(visit, id)) if visit.query.exact("q") else None
    return visit.render(
        "job_log/index.html", job=visit.client.get(id), log_view=view, log_search=found
    )


@page("GET /jobs/{id}/log/excerpt", Action.READ_LOGS)
def excerpt(visit: Visit, id: str) -> Waiting[Response]:
    view = yield from _view(visit, id)
    return visit.render("job_log/excerpt.html", job_id=id, log_view=view)


@page("GET /jobs/{id}/log/matches", Action.READ_LOGS)
def matches(visit: Visit, id: str) -> Waiting[Response]:
    found = yield from _search(visit, id)
    return visit.render("job_log/matches.html", job_id=id, log_search=found)


@page("GET /jobs/{id}/log/download", Action.READ_LOGS)
async def download(browser: Browser, caller: Caller, id: str) -> Response:
    job_id, replica = arguments.job_id(id), _replica(browser.query)
    with ExitStack() as held:
        held.enter_context(caller.runtime.limits.download(caller.allowance))
        async with caller.allowance.threads:
            log = await caller.run(lambda context: log_scanning.Download(context, job_id, replica))
        # The first piece is read before the status is sent, so that an error can still be a page.
        first = await caller.wait_for(log.read())

        async def read_next(caller_left: "asyncio.Future[None]") -> bytes:
            return await caller.runtime.wait_for(log.read(), caller_left)

        headers = attachment_headers(f"{job_id}.{replica}.log" if replica else f"{job_id}.log")
        return Download(HTTPStatus.OK, headers, first, read_next, caller, held.pop_all())


def _view(visit: Visit, job_id: str) -> Waiting[LogView]:
    query, job_id = visit.query, arguments.job_id(job_id)
    attempt = query.number("attempt")
    return log_browsing.view(visit.context, job_id, _replica(query), attempt, _place(query))


def _search(visit: Visit, job_id: str) -> Waiting[Search]:
    query, job_id = visit.query, arguments.job_id(job_id)
    cursor = Cursor(query.number("from_attempt") or 1, query.number("from_offset") or 0)
    return log_scanning.search(visit.context, job_id, _replica(query), query.exact("q"), cursor)


def _replica(query: Fields) -> int:
    return query.number("replica") or 0


def _place(query: Fields) -> Place:
    for name, place in (("before", Before), ("after", After), ("at", Around)):
        if (offset := query.number(name)) is not None:
            return place(offset)
    return End(query.number("follow"), query.optional("tail"), copy_rest=query.flag("copy"))
