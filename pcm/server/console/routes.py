"""Answers the console's requests: finds the caller, runs the page, and shows what went wrong."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping
from functools import cache, partial
from importlib import import_module

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.routing import compile_path

from pcm.domain.errors import PcmError
from pcm.server import replies
from pcm.server.callers import Caller
from pcm.server.console import assets, pages, session
from pcm.server.console.browser import HEADERS, Browser
from pcm.server.console.error_pages import NOT_THE_FORMS_FAULT, error_page
from pcm.server.console.fields import Fields
from pcm.server.console.forms import Failure
from pcm.server.console.page import PAGES, Page
from pcm.server.console.visit import Visit
from pcm.server.cross_site import refuse_cross_site_change
from pcm.server.operation_routes import has_small_body, read_body
from pcm.server.parameters import read_segment
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting

# Percent-encoding can triple the size of a job document, which may have 1 MiB.
MAX_FORM_BYTES = 4 * 2**20
MAX_STRANGERS_FORM_BYTES = 256 * 2**10
"""How much is read from a caller who is not known, and so kept for one whose session has ended."""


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
        response = await exchange.answer(page)
    except Exception as error:
        return error_page(exchange.browser, replies.for_caller(error), exchange.visit)
    # A page may make a reply of its own, such as a download.
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


class _Exchange:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.visit: Visit | None = None
        """It is set once the caller is known."""

    async def answer(self, page: Page) -> Response:
        browser, request = self.browser, self.browser.request
        if page.verb == "POST":
            refuse_cross_site_change(request, browser.site.settings.public_url)
            browser.form = await self._read_form(page)
        try:
            return await self._run(page, request.path_params)
        except NOT_THE_FORMS_FAULT:
            raise
        except PcmError as error:
            if (response := await self._show_form_again(error)) is None:
                raise
            return response

    async def _read_form(self, page: Page) -> Fields:
        request, needs = self.browser.request, page.needs
        if needs is None or has_small_body(request, MAX_STRANGERS_FORM_BYTES):
            body = await read_body(request, MAX_STRANGERS_FORM_BYTES)
            return await run_in_threadpool(Fields.parse, body)
        caller = Caller(request, session.credential_of(self.browser))
        async with caller.allowance.threads:
            await caller.run(lambda context: context.require(needs))
            return await run_in_threadpool(Fields.parse, await read_body(request, MAX_FORM_BYTES))

    async def _show_form_again(self, error: PcmError) -> Response | None:
        """Return the page that a refused form came from, with the error, if it can be shown."""
        browser = self.browser
        if not (browser.form.text("back") and (origin := _page_at(browser.back))):
            return None
        browser.return_to_form(Failure(browser.form.without_secrets(), replies.for_caller(error)))
        try:
            response = await self._run(*origin)
        except NOT_THE_FORMS_FAULT:
            raise
        except PcmError:
            return None
        finally:
            # The page for an error must not also have the banner of a refused form.
            browser.failure = None
        return response if response.media_type == "text/html" else None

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
    """Return the page that a browser would get at this address, and its path's segments.

    A streamed download has no form, and is never returned.
    """
    path = path_and_query.partition("?")[0]
    for page in all_pages():
        if page.verb == "GET" and (match := compile_path(page.path)[0].match(path)):
            is_download = page.needs and inspect.iscoroutinefunction(page.function)
            return None if is_download else (page, match.groupdict())
    return None
