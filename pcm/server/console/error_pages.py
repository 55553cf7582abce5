"""Tells a person why their request failed, without losing what they typed."""

from collections.abc import Sequence
from http import HTTPStatus

from fastapi import Request, Response

from pcm.domain.errors import (
    DatabaseUnavailable,
    NotFound,
    PcmError,
    SchemaMismatch,
    Unauthorized,
    Unexpected,
)
from pcm.server import replies
from pcm.server.console.browser import Browser
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit

NOT_THE_FORMS_FAULT = (Unauthorized, DatabaseUnavailable, SchemaMismatch, Unexpected)
"""After one of these errors, the same request may succeed later."""


def is_browsing(request: Request) -> bool:
    """Return whether a person has asked for a page, as opposed to a program for a route."""
    is_api = request.scope["path"].startswith("/v1/")
    return "text/html" in request.headers.get("accept", "") and not is_api


def no_such_page(request: Request, verbs: Sequence[str]) -> Response:
    """Answer a request that no route takes. `verbs` are those that its path does take."""
    browser = Browser(request)
    response = error_page(browser, NotFound(browser.gettext("There is no page at this address.")))
    if verbs:
        response.status_code = HTTPStatus.METHOD_NOT_ALLOWED
        response.headers["Allow"] = ", ".join(verbs)
    return response


def error_page(browser: Browser, error: PcmError, visit: Visit | None = None) -> Response:
    """Show the error. If the caller is known, the page has the usual links at its top."""
    is_post = browser.request.method == "POST"
    if isinstance(error, Unauthorized) and not (is_post or browser.is_refresh):
        wanted = None if browser.here == "/" else browser.here
        return browser.redirect(path_to("/sign-in", next=wanted))
    may_pass = isinstance(error, NOT_THE_FORMS_FAULT)
    return browser.render(
        "error.html",
        replies.status_of(error),
        visit=visit,
        error=error,
        retries_itself=may_pass and not is_post and not isinstance(error, Unexpected),
        posted=browser.form.without_secrets().pairs if may_pass else (),
    )
