"""Signs people in to the console, and out of it."""

from fastapi import Response

from pcm.domain.errors import InvalidInput, Unauthorized
from pcm.domain.identity.principal import Credential, token_digest
from pcm.server.callers import Caller
from pcm.server.console import session
from pcm.server.console.browser import Browser, local_path
from pcm.server.console.page import page


@page("GET /sign-in", needs=None)
async def show(browser: Browser) -> Response:
    return browser.render("sign_in.html", next=local_path(browser.query.text("next")))


@page("POST /sign-in", needs=None)
async def sign_in(browser: Browser) -> Response:
    token = browser.form.text("secret_token")
    caller = Caller(browser.request, Credential(token_digest=token_digest(token)))
    try:
        await caller.run(lambda _: None)
    except Unauthorized as error:
        raise InvalidInput(str(error), field="secret_token") from None
    response = browser.redirect(local_path(browser.form.text("next")))
    browser.set_cookie(response, session.COOKIE, token, 86400)
    return response


@page("POST /sign-out", needs=None)
async def sign_out(browser: Browser) -> Response:
    response = browser.redirect("/sign-in", browser.gettext("You have signed out."))
    browser.set_cookie(response, session.COOKIE, "", 0)
    return response
