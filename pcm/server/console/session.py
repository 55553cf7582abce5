"""Keeps a session in the browser's cookie, and finds out who a browser has signed in as."""

import math

from fastapi import Response

from pcm.domain.errors import Unauthorized
from pcm.domain.identity.principal import Credential, token_digest
from pcm.domain.identity.sessions import NewSession
from pcm.server.callers import trusted_proxy_user
from pcm.server.console.browser import Browser
from pcm.server.runtime import Runtime
from pcm.services.identity import sessions

COOKIE = "session"


def credential_of(browser: Browser) -> Credential:
    # The proxy outranks the cookie, which the browser's previous user may have left behind.
    if user := trusted_proxy_user(browser.request):
        return Credential(proxy_user=user)
    if secret := browser.cookie(COOKIE):
        return Credential(session_digest=token_digest(secret))
    raise Unauthorized("you have not signed in")


async def enter(browser: Browser, started: NewSession, page: str) -> Response:
    """Give the browser a new session in place of any that it had, and send it to a page."""
    await end(browser)
    response = browser.redirect(page)
    seconds = math.ceil(started.lifetime.total_seconds())
    browser.set_cookie(response, COOKIE, started.secret, seconds)
    return response


async def end(browser: Browser) -> None:
    """End the browser's session in the database, if it has one."""
    runtime: Runtime = browser.request.app.state.runtime
    if secret := browser.cookie(COOKIE):
        await runtime.run(lambda context: sessions.end(context, secret))
