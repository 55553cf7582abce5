"""Revokes the caller's tokens. An operator's form for a new one posts to the page of people."""

from fastapi import Response

from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted
from pcm.server.console.page import page
from pcm.server.console.visit import Visit


@page("POST /account/tokens/{token_id}/revoke", Action.REVOKE_TOKENS)
def revoke(visit: Visit, token_id: str) -> Response:
    own = {each.id: each for each in visit.client.tokens(visit.principal.user)}
    if token_id not in own:
        raise NotFound(f"you have no token with the id {quoted(token_id)}")
    gettext, is_current = visit.gettext, token_id == visit.principal.token_id
    if not visit.confirmed:
        consequence = (
            gettext("You signed in with it, so you will be signed out, and will need another one.")
            if is_current
            else gettext("Every program and browser that uses it is refused at once. Jobs go on.")
        )
        name = " · ".join(filter(None, (token_id, own[token_id].description)))
        return visit.ask(gettext("Revoke this token?"), consequence, gettext("Revoke"), [name])
    visit.client.revoke_token(token_id)
    notice = gettext("The token %(id)s has been revoked.", id=token_id)
    return visit.done(notice, to="/sign-in" if is_current else "/account")
