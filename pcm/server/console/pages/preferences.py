"""Remembers the language and the colours that a person has chosen, in their browser."""

from fastapi import Response

from pcm.server.console.browser import THEMES, Browser
from pcm.server.console.languages import LANGUAGES
from pcm.server.console.page import page

_YEAR_SECONDS = 365 * 86400


@page("POST /preferences", needs=None)
async def choose(browser: Browser) -> Response:
    """Keep each choice that the form has. Any other value leaves it to the browser again."""
    response = browser.redirect(browser.back)
    for name, offered in (("language", LANGUAGES), ("theme", THEMES)):
        if (choice := browser.form.text(name)) in offered:
            browser.set_cookie(response, name, choice, _YEAR_SECONDS)
        elif choice:
            browser.set_cookie(response, name, "", 0)
    return response
