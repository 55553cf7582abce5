"""Sets and removes the caller's secrets. No answer ever has a value in it."""

from fastapi import Response

from pcm.client import Client
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.secrets.values import check_name, check_value
from pcm.server.console.page import page
from pcm.server.console.visit import Visit


@page("POST /account/secrets", Action.KEEP_SECRETS)
def set_secret(visit: Visit) -> Response:
    name, value = _name(visit), _value(visit)
    # A page that asks first would have to carry the value, so replacing has a form of its own.
    if not visit.confirmed and any(each.name == name for each in visit.client.secrets()):
        raise InvalidInput(
            f"name: you have a secret {name} already; to change its value, choose Replace",
            field="name",
        )
    visit.client.set_secret(name, value)
    return visit.done(visit.gettext("The secret %(name)s has been set.", name=name), to="/account")


@page("GET /account/secrets/{name}", Action.KEEP_SECRETS)
def show_replacement(visit: Visit, name: str) -> Response:
    return visit.render("account/replace_secret.html", name=check_name(name))


@page("POST /account/secrets/{name}/remove", Action.KEEP_SECRETS)
def remove(visit: Visit, name: str) -> Response:
    gettext, name = visit.gettext, check_name(name)
    if not visit.confirmed:
        consequence = gettext(
            "Its value cannot be recovered. Your waiting jobs that use it will fail, and schedules"
            " that use it will submit nothing. Jobs that are running keep it."
        )
        return visit.ask(gettext("Remove this secret?"), consequence, gettext("Remove"), [name])

    def remove_once(client: Client) -> str:
        client.remove_secret(name)
        return name

    visit.once(remove_once)
    return visit.done(gettext("The secret %(name)s has been removed.", name=name), to="/account")


def _name(visit: Visit) -> str:
    try:
        return check_name(visit.form.text("name"))
    except InvalidInput:
        # This may be a value that was pasted into the wrong field, so it is not sent back.
        visit.browser.form = visit.form.without(["name"])
        raise


def _value(visit: Visit) -> str:
    """Return the value as typed, except for the line break that often comes with a copied line."""
    value = visit.form.exact("secret_value")
    line = value.rstrip("\n")
    try:
        return check_value(value if "\n" in line else line)
    except InvalidInput as error:
        raise InvalidInput(str(error), field="secret_value") from None
