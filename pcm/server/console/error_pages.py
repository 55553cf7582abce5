"""Tells a person why their request failed, without losing what they typed."""

from http import HTTPStatus

from fastapi import Request, Response

from pcm.domain.errors import DatabaseUnavailable, NotFound, PcmError, Unauthorized
from pcm.server import replies
from pcm.server.console.browser import Browser
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit


def is_browsing(request: Request) -> bool:
    """Return whether a person has asked for a page, as opposed to a program for a route."""
    is_api = request.scope["path"].startswith("/v1/")
    return "text/html" in request.headers.get("accept", "") and not is_api


def no_such_page(request: Request, *, is_other_verb: bool) -> Response:
    browser = Browser(request)
    response = error_page(browser, NotFound(browser.gettext("There is no page at this address.")))
    if is_other_verb:
        response.status_code = HTTPStatus.METHOD_NOT_ALLOWED
    return response


def error_page(browser: Browser, error: PcmError, visit: Visit | None = None) -> Response:
    """Show the error. If the caller is known, the page has the usual links at its top."""
    is_post = browser.request.method == "POST"
    if isinstance(error, Unauthorized) and not (is_post or browser.is_refresh):
        wanted = None if browser.here == "/" else browser.here
        return browser.redirect(path_to("/sign-in", next=wanted))
    may_pass = isinstance(error, DatabaseUnavailable | Unauthorized)
    return browser.render(
        "error.html",
        replies.status_of(error),
        visit=visit,
        error=error,
        retries_itself=may_pass and not is_post,
        posted=browser.form.without_secrets().pairs if may_pass else (),
    )
