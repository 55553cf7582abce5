"""Shows organisations, and lets operators change their members and managers."""

from fastapi import Response

from pcm.domain.catalogue.access import Org
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import folded
from pcm.server.console.page import page
from pcm.server.console.pages.people.spelling import with_unregistered
from pcm.server.console.paging import rows_of
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit


@page("GET /people/orgs", Action.READ_CATALOGUE)
def find(visit: Visit) -> Response:
    wanted = folded(visit.query.text("q"))
    found = [org for org in visit.client.orgs() if wanted in folded(org.name)]
    return visit.render("people/orgs.html", rows=rows_of(visit.browser, found))


@page("GET /people/org", Action.READ_CATALOGUE)
def show(visit: Visit) -> Response:
    org, wanted = _org(visit), folded(visit.query.text("q"))
    members = sorted(name for name in org.members if wanted in folded(name))
    return visit.render("people/org.html", org=org, members=rows_of(visit.browser, members))


@page("POST /people/orgs", Action.ADMINISTER)
def add(visit: Visit) -> Response:
    members = _lines(visit, "members")
    name = visit.once(lambda client: client.add_org(visit.form.text("org"), members).name)
    notice = with_unregistered(visit, visit.gettext("%(name)s has been added.", name=name), members)
    return visit.done(notice, path_to("/people/org", name=name))


@page("POST /people/org/remove", Action.ADMINISTER)
def remove(visit: Visit) -> Response:
    name, gettext = visit.query.text("name"), visit.gettext
    if not visit.confirmed:
        org = _org(visit)
        return visit.ask(
            gettext("Remove the organisation %(name)s?", name=org.name),
            gettext(
                "It will pay for no more jobs, and its members and managers will leave it."
                " Its past charges and its quotas are kept."
            ),
            gettext("Remove the organisation"),
            sorted(org.members | org.managers),
        )
    visit.once(lambda client: client.remove_org(name).name)
    return visit.done(gettext("%(name)s has been removed.", name=name), "/people/orgs")


@page("POST /people/org/members", Action.ADMINISTER)
def add_members(visit: Visit) -> Response:
    names, notice = _names_to_add(visit), visit.gettext("The members have been added.")
    visit.client.change_members(visit.query.text("name"), add=names)
    return visit.done(with_unregistered(visit, notice, names))


@page("POST /people/org/managers", Action.ADMINISTER)
def add_managers(visit: Visit) -> Response:
    names, notice = _names_to_add(visit), visit.gettext("The managers have been added.")
    visit.client.change_managers(visit.query.text("name"), add=names)
    return visit.done(with_unregistered(visit, notice, names))


@page("POST /people/org/members/remove", Action.ADMINISTER)
def remove_member(visit: Visit) -> Response:
    org, user, gettext = _org(visit).name, visit.form.text("user"), visit.gettext
    if not visit.confirmed:
        return visit.ask(
            gettext("Take %(name)s out of %(org)s?", name=user, org=org),
            gettext(
                "The organisation will not pay for their new jobs, and they will lose the specs"
                " that its scenes offer. It still pays for the jobs that they have submitted."
            ),
            gettext("Take out"),
        )
    visit.once(lambda client: client.change_members(org, remove=[user]).name)
    return visit.done(gettext("%(name)s is no longer a member.", name=user))


@page("POST /people/org/managers/remove", Action.ADMINISTER)
def remove_manager(visit: Visit) -> Response:
    org, user, gettext = _org(visit).name, visit.form.text("user"), visit.gettext
    if not visit.confirmed:
        return visit.ask(
            gettext("Take %(name)s out of the managers of %(org)s?", name=user, org=org),
            gettext(
                "They will no longer read or stop the jobs that it pays for, nor see its usage."
            ),
            gettext("Take out"),
        )
    visit.once(lambda client: client.change_managers(org, remove=[user]).name)
    return visit.done(gettext("%(name)s is no longer a manager.", name=user))


def _org(visit: Visit) -> Org:
    return visit.client.get_org(visit.query.text("name"))


def _lines(visit: Visit, field: str) -> list[str]:
    """Return the names in a text area. A name may contain spaces and commas."""
    return [line for line in visit.form.text(field).split("\n") if line.strip()]


def _names_to_add(visit: Visit) -> list[str]:
    if names := _lines(visit, "add"):
        return names
    raise InvalidInput("add: expected at least one name", field="add")
