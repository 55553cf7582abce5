"""Finds out who a browser has signed in as."""

from pcm.domain.errors import Unauthorized
from pcm.domain.identity.principal import Credential, token_digest
from pcm.server.callers import trusted_proxy_user
from pcm.server.console.browser import Browser

COOKIE = "session"


def credential_of(browser: Browser) -> Credential:
    if token := browser.cookie(COOKIE):
        return Credential(token_digest=token_digest(token))
    if user := trusted_proxy_user(browser.request):
        return Credential(proxy_user=user)
    raise Unauthorized("you have not signed in")
