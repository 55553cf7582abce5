"""Lets operators find, add and change users."""

from http import HTTPStatus

from fastapi import Response

from pcm import arguments
from pcm.domain.errors import InvalidInput, NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import Role
from pcm.domain.identity.users import TokenState, User, UserFilter
from pcm.server.console import edits
from pcm.server.console.labels import LABELS
from pcm.server.console.page import page
from pcm.server.console.paging import Paging, Rows, rows_of
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit
from pcm.services.identity import directory

_IS_DISABLED = {"": None, "enabled": False, "disabled": True}


@page("GET /people", Action.READ_CATALOGUE)
def first_tab(visit: Visit) -> Response:
    may_list_users = visit.may(Action.ADMINISTER)
    return visit.browser.redirect("/people/users" if may_list_users else "/people/orgs")


@page("GET /people/users", Action.ADMINISTER)
def find(visit: Visit) -> Response:
    role, state = visit.query.text("role"), visit.query.text("state")
    if state not in _IS_DISABLED:
        raise InvalidInput("state: expected enabled or disabled", field="state")
    wanted = UserFilter(
        visit.query.text("q"),
        arguments.member("role", role, Role) if role else None,
        _IS_DISABLED[state],
    )
    paging = Paging(visit.browser, directory.count_users(visit.context, wanted))
    users, orgs = directory.find_users(visit.context, wanted, paging.part.start, paging.size)
    rows = Rows(users, paging)
    return visit.render("people/users.html", rows=rows, orgs=orgs, roles=_roles(visit))


@page("GET /people/users/new", Action.ADMINISTER)
def new(visit: Visit) -> Response:
    return _with_rights_form(visit, "people/new_user.html", None, unregistered=None)


@page("POST /people/users", Action.ADMINISTER)
def add(visit: Visit) -> Response:
    user, role, manages = (
        visit.form.text("user"),
        visit.form.text("role"),
        visit.form.all("manages"),
    )
    name = visit.once(lambda client: client.add_user(user, role=role, manages=manages).name)
    notice = visit.gettext("%(name)s has been added.", name=name)
    return visit.done(notice, path_to("/people/user", name=name))


@page("GET /people/user", Action.ADMINISTER)
def show(visit: Visit) -> Response:
    name = visit.query.text("name")
    try:
        user = visit.client.get_user(name)
    except NotFound:
        # An organisation's page links to its members, who need not be registered.
        return _with_rights_form(visit, "people/new_user.html", None, unregistered=name)
    newest_first = visit.client.tokens(user.name)[::-1]
    return _with_rights_form(
        visit,
        "people/user.html",
        user,
        original=edits.encode(role=user.role, manages=sorted(user.manages)),
        member_of=directory.orgs_of(visit.context, user.name),
        tokens=rows_of(
            visit.browser, sorted(newest_first, key=lambda x: x.state is not TokenState.ACTIVE)
        ),
    )


@page("POST /people/user/rights", Action.ADMINISTER)
@edits.one_at_a_time
def change_rights(visit: Visit) -> Response:
    user, gettext = visit.client.get_user(visit.query.text("name")), visit.gettext
    form, role = visit.form, user.role
    if edits.is_changed(form, "role"):
        role = arguments.member("role", form.text("role"), Role)
    manages = edits.merge(form, "manages", user.manages, set(form.all("manages")))
    changes = [
        gettext("No longer manages %(org)s", org=org) for org in sorted(user.manages - manages)
    ]
    if role is not user.role:
        names = dict(_roles(visit))
        text = gettext("Role: from %(old)s to %(new)s", old=names[user.role], new=names[role])
        changes.insert(0, text)
    is_own_role = role is not user.role and user.name == visit.principal.name
    if changes and not visit.confirmed:
        changes += [gettext("Also manages %(org)s", org=x) for x in sorted(manages - user.manages)]
        return visit.ask(
            gettext("Change the rights of %(name)s?", name=user.name),
            gettext("This is your own account. Only another operator can give the role back.")
            if is_own_role
            else gettext("The change holds at once, for all of the user's tokens."),
            gettext("Change the rights"),
            changes,
        )
    visit.client.set_user(user.name, role=None if role is user.role else role, manages=manages)
    notice = gettext("The rights of %(name)s have been saved.", name=user.name)
    return visit.done(notice, "/account" if is_own_role else None)


@page("POST /people/user/disable", Action.ADMINISTER)
def disable(visit: Visit) -> Response:
    name, gettext = visit.client.get_user(visit.query.text("name")).name, visit.gettext
    if not visit.confirmed:
        return visit.ask(
            gettext("Disable %(name)s?", name=name),
            gettext("This is your own account. Only another operator can enable it again.")
            if name == visit.principal.name
            else gettext(
                "The user's tokens and sign-ins will be refused, and their schedules will submit"
                " nothing. Their jobs go on."
            ),
            gettext("Disable"),
            _active_tokens(visit, name),
        )
    visit.client.set_user(name, disabled=True)
    return visit.done(gettext("%(name)s has been disabled.", name=name))


@page("POST /people/user/enable", Action.ADMINISTER)
def enable(visit: Visit) -> Response:
    name, gettext = visit.client.get_user(visit.query.text("name")).name, visit.gettext
    if not visit.confirmed and (revived := _active_tokens(visit, name)):
        return visit.ask(
            gettext("Enable %(name)s?", name=name),
            gettext("These tokens will work again. If one has leaked, revoke it first."),
            gettext("Enable"),
            revived,
        )
    visit.client.set_user(name, disabled=False)
    return visit.done(gettext("%(name)s has been enabled.", name=name))


def _active_tokens(visit: Visit, name: str) -> list[str]:
    active = (token for token in visit.client.tokens(name) if token.state is TokenState.ACTIVE)
    return [f"{token.id} {token.description or ''}".strip() for token in active]


def _with_rights_form(visit: Visit, template: str, user: User | None, **values: object) -> Response:
    managed = user.manages if user else frozenset()
    names = sorted((org.name for org in visit.client.orgs()), key=lambda x: x not in managed)
    choices = [(name, name) for name in names]
    return visit.render(
        template, HTTPStatus.OK, user=user, roles=_roles(visit), org_choices=choices, **values
    )


def _roles(visit: Visit) -> list[tuple[Role, str]]:
    return [(role, visit.gettext(text)) for role, text in LABELS[Role].items()]
