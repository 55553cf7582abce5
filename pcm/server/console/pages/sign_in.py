"""Signs people in to the console with a token, and out of it.

Signing in through OpenID Connect is in `pcm/server/sign_in.py`.
"""

from fastapi import Response

from pcm.domain.errors import DatabaseUnavailable, Forbidden, InvalidInput, Unauthorized
from pcm.domain.identity.principal import Credential, Principal, token_digest
from pcm.server.callers import Caller, trusted_proxy_user
from pcm.server.console import session
from pcm.server.console.browser import Browser, local_path
from pcm.server.console.page import page
from pcm.services.identity import sessions
from pcm.services.identity.authentication import GET_ANOTHER


@page("GET /sign-in", needs=None)
async def show(browser: Browser) -> Response:
    wanted = local_path(browser.query.text("next"))
    is_vouched_for = trusted_proxy_user(browser.request) is not None
    try:
        current = await _current_user(browser)
    except Unauthorized as error:
        if is_vouched_for:
            # The proxy outranks any session, so signing in would not help.
            raise Forbidden(str(error)) from None
        current = None
    if is_vouched_for:
        return browser.redirect(wanted)
    has_ended = current is None and bool(browser.cookie(session.COOKIE))
    return browser.render("sign_in/form.html", next=wanted, current=current, has_ended=has_ended)


@page("POST /sign-in", needs=None)
async def sign_in(browser: Browser) -> Response:
    token = browser.form.text("secret_token")
    caller = Caller(browser.request, Credential(token_digest=token_digest(token)))
    try:
        async with caller.allowance.threads:
            started = await caller.run(sessions.start)
    except (Unauthorized, Forbidden) as error:
        cause = str(error).removesuffix(f"; {GET_ANOTHER}")
        raise InvalidInput(cause, field="secret_token") from None
    return await session.enter(browser, started, local_path(browser.form.text("next")))


@page("POST /sign-out", needs=None)
async def sign_out(browser: Browser) -> Response:
    notice = browser.gettext("You have signed out.")
    try:
        await session.end(browser)
    except DatabaseUnavailable:
        # The person may be leaving a shared computer, so the cookie goes all the same.
        notice = browser.gettext(
            "This browser has signed out, but the server could not record that."
        )
    response = browser.redirect("/sign-in", notice)
    browser.set_cookie(response, session.COOKIE, "", 0)
    return response


async def _current_user(browser: Browser) -> Principal:
    caller = Caller(browser.request, session.credential_of(browser))
    async with caller.allowance.threads:
        return await caller.run(lambda context: context.principal)
