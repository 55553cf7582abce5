"""Answers the console's requests: finds the caller, runs the page, and shows what went wrong."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping
from functools import cache, partial
from importlib import import_module

from fastapi import Request, Response
from starlette.routing import compile_path

from pcm.domain.errors import (
    DatabaseUnavailable,
    PcmError,
    Unauthorized,
    Unexpected,
)
from pcm.server import replies
from pcm.server.callers import Caller
from pcm.server.console import assets, pages, session
from pcm.server.console.browser import Browser
from pcm.server.console.error_pages import error_page
from pcm.server.console.fields import Fields
from pcm.server.console.forms import Failure
from pcm.server.console.page import PAGES, Page
from pcm.server.console.visit import Visit
from pcm.server.cross_site import refuse_cross_site_change
from pcm.server.operation_routes import read_body
from pcm.server.parameters import read_segment
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting

# Percent-encoding can triple the size of a job document, which may have 1 MiB.
MAX_FORM_BYTES = 4 * 2**20


def console_routes() -> Iterator[tuple[str, str, Callable[[Request], Awaitable[Response]]]]:
    yield "GET", assets.PATH, assets.serve
    for page in all_pages():
        yield page.verb, page.path, partial(_answer, page)


@cache
def all_pages() -> list[Page]:
    """Return the pages in the order to try them, which puts `/jobs/new` before `/jobs/{id}`."""
    for module in pkgutil.walk_packages(pages.__path__, f"{pages.__name__}."):
        import_module(module.name)
    return sorted(PAGES, key=lambda page: ["{" in part for part in page.path.split("/")])


async def _answer(page: Page, request: Request) -> Response:
    exchange = _Exchange(Browser(request))
    try:
        return await exchange.answer(page)
    except Exception as error:
        return error_page(exchange.browser, replies.for_caller(error), exchange.visit)


class _Exchange:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.visit: Visit | None = None
        """It is set once the caller is known."""

    async def answer(self, page: Page) -> Response:
        browser, request = self.browser, self.browser.request
        if page.verb == "POST":
            refuse_cross_site_change(request, browser.site.settings.public_url)
            browser.form = Fields.parse(await read_body(request, MAX_FORM_BYTES))
        try:
            return await self._run(page, request.path_params)
        except (Unauthorized, DatabaseUnavailable, Unexpected):
            raise
        except PcmError as error:
            origin = _page_at(browser.back) if browser.form.text("back") else None
            if origin is None:
                raise
            shown = replies.for_caller(error)
        browser.return_to_form(Failure(browser.form.without_secrets(), shown))
        return await self._run(*origin)

    async def _run(self, page: Page, segments: Mapping[str, str]) -> Response:
        browser, needs = self.browser, page.needs
        values = {name: read_segment(name, text) for name, text in segments.items()}
        if needs is None:
            response: Response = await page.function(browser, **values)
            return response

        def begin(context: Context) -> Visit:
            self.visit = Visit(browser, context)
            context.require(needs)
            return self.visit

        caller = Caller(browser.request, session.credential_of(browser))
        outcome: Response | Waiting[Response]
        if inspect.iscoroutinefunction(page.function):
            async with caller.allowance.threads:
                await caller.run(begin)
            outcome = await page.function(browser, caller, **values)
        else:
            async with caller.allowance.threads:
                outcome = await caller.run(lambda context: page.function(begin(context), **values))
        return await caller.wait_for(outcome) if isinstance(outcome, Generator) else outcome


def _page_at(path_and_query: str) -> tuple[Page, Mapping[str, str]] | None:
    """Return the page that a browser would get at this address, and its path's segments."""
    path = path_and_query.partition("?")[0]
    for page in all_pages():
        if page.verb == "GET" and (match := compile_path(page.path)[0].match(path)):
            return page, match.groupdict()
    return None
