"""Lets operators make and revoke a user's tokens."""

from fastapi import Response

from pcm.client import Client
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import NewToken
from pcm.server.console.page import page
from pcm.server.console.typed_figures import plain
from pcm.server.console.visit import Visit


@page("POST /people/user/tokens", Action.ADMINISTER)
def make(visit: Visit) -> Response:
    """Only the token's id is kept for a repeat, so loading the page again shows no secret."""
    name, form = visit.query.text("name"), visit.form
    token: NewToken | None = None

    def create(client: Client) -> str:
        nonlocal token
        expires, description = plain(form.text("expires")), form.optional("description")
        token = client.create_token(name, expires=expires, description=description)
        return token.id

    token_id = visit.once(create)
    return visit.render("people/new_token.html", name=name, token=token, token_id=token_id)


@page("POST /people/user/tokens/revoke", Action.ADMINISTER)
def revoke(visit: Visit) -> Response:
    user, gettext = visit.client.get_user(visit.query.text("name")), visit.gettext
    token = next((x for x in visit.client.tokens(user.name) if x.id == visit.form.text("id")), None)
    if token is None:
        raise NotFound("the user has no token with that id")
    if not visit.confirmed:
        return visit.ask(
            gettext("Revoke this token of %(name)s?", name=user.name),
            gettext("You are signed in with this token, so you will be signed out.")
            if token.id == visit.principal.token_id
            else gettext("Whatever uses it will be refused at once. This cannot be undone."),
            gettext("Revoke"),
            [f"{token.id} {token.description or ''}".strip()],
        )
    visit.client.revoke_token(token.id)
    return visit.done(gettext("The token %(id)s has been revoked.", id=token.id))
