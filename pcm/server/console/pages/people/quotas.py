"""Lists quotas, and lets operators set, edit and remove them."""

from fastapi import Response

from pcm import arguments
from pcm.client.billing_arguments import as_expiry
from pcm.domain.billing.quota import Quota, Scope
from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import folded
from pcm.domain.kinds import Kind
from pcm.server.console import edits, formats
from pcm.server.console.labels import LABELS
from pcm.server.console.page import page
from pcm.server.console.pages.people.quota_fields import (
    as_typed,
    brought_up_to_date,
    fingerprint,
    named_by,
    query_of,
    with_figures,
)
from pcm.server.console.pages.people.spelling import with_unregistered
from pcm.server.console.paging import rows_of
from pcm.server.console.site import path_to
from pcm.server.console.typed_figures import plain
from pcm.server.console.visit import Visit
from pcm.services.billing import quota_editing
from pcm.services.billing.quota_editing import Edit


@page("GET /people/quotas", Action.READ_CATALOGUE)
def find(visit: Visit) -> Response:
    chosen, wanted = visit.query.text("scope"), folded(visit.query.text("q"))
    scope = arguments.member("scope", chosen, Scope) if chosen else None
    found = [
        quota
        for quota in visit.client.quotas()
        if scope in (None, quota.scope) and (not quota.subject or wanted in folded(quota.subject))
    ]
    found.sort(key=lambda x: (bool(x.subject), x.scope, x.subject or "", x.narrowing.describe()))
    rows = rows_of(visit.browser, found)
    return visit.render("people/quotas.html", rows=rows, query_of=query_of, fingerprint=fingerprint)


@page("GET /people/quotas/new", Action.ADMINISTER)
def new(visit: Visit) -> Response:
    choices = quota_editing.choices(visit.context)
    return visit.render(
        "people/quota.html",
        quota=None,
        typed={},
        timezone=choices.timezone,
        kinds=[(kind, visit.gettext(text)) for kind, text in LABELS[Kind].items()],
        platforms=[(name, name) for name in choices.platforms],
        accelerators=[(name, name) for name in choices.accelerators],
    )


@page("GET /people/quota", Action.ADMINISTER)
def edit(visit: Visit) -> Response:
    quota = _stored(visit)
    if failure := visit.browser.failure:
        failure.fields = brought_up_to_date(failure.fields, quota)
    return visit.render(
        "people/quota.html",
        quota=quota,
        typed=as_typed(quota),
        timezone=quota_editing.choices(visit.context).timezone,
        figures=_figures(visit, quota),
        original=edits.encode(**as_typed(quota)),
    )


@page("POST /people/quotas", Action.ADMINISTER)
def add(visit: Visit) -> Response:
    quota, expires = (
        with_figures(named_by(visit.form), visit.form),
        plain(visit.form.text("expires")),
    )
    return _save(visit, Edit(quota, as_expiry(expires) if expires else None, None))


@page("POST /people/quota", Action.ADMINISTER)
def change(visit: Visit) -> Response:
    old, expires = _stored(visit), plain(visit.form.text("expires"))
    expiry = as_expiry(expires) if expires and old.temporary else old.expires_at
    return _save(visit, Edit(with_figures(old, visit.form), expiry, old))


@page("POST /people/quota/remove", Action.ADMINISTER)
def remove(visit: Visit) -> Response:
    old, gettext = _as_seen(visit), visit.gettext
    removal = Edit(named_by(visit.query), old.expires_at, old)
    if not visit.confirmed:
        stopped = quota_editing.jobs_stopped_by(visit.context, removal)
        default = gettext("Each organisation") if old.scope is Scope.ORG else gettext("Each user")
        name = old.subject or default
        if only := old.narrowing.describe():
            name += f" ({only})"
        return visit.ask(
            gettext("Remove the temporary quota “%(name)s”?", name=name)
            if old.temporary
            else gettext("Remove the quota “%(name)s”?", name=name),
            gettext("Each figure will come from the next quota that applies, or have no limit."),
            gettext("Remove the quota"),
            [*_figures(visit, old), *(gettext("Stops the job %(id)s", id=x) for x in stopped)],
        )
    quota_editing.save(visit.context, removal, visit.principal.name)
    return visit.done(gettext("The quota has been removed."))


def _save(visit: Visit, edit: Edit) -> Response:
    if not visit.confirmed and (stopped := quota_editing.jobs_stopped_by(visit.context, edit)):
        return visit.ask(
            visit.ngettext(
                "Save the quota, and stop %(num)s job?",
                "Save the quota, and stop %(num)s jobs?",
                len(stopped),
            ),
            visit.gettext("The budget is used up already, so these jobs will be stopped at once."),
            visit.gettext("Save and stop"),
            stopped,
        )
    quota_editing.save(visit.context, edit, visit.principal.name)
    listed = path_to("/people/quotas", scope=edit.quota.scope, q=edit.quota.subject)
    notice, name = visit.gettext("The quota has been saved."), edit.quota.subject
    if name and edit.quota.scope is Scope.USER and not edit.replaces:
        notice = with_unregistered(visit, notice, [name])
    return visit.done(notice, listed)


def _stored(visit: Visit) -> Quota:
    which, temporary = named_by(visit.query), visit.query.flag("temporary")
    return quota_editing.stored(visit.context, which, temporary=temporary)


def _as_seen(visit: Visit) -> Quota:
    """Return the quota that a form is about, unless it has changed since the form was shown."""
    quota = _stored(visit)
    if fingerprint(quota) != visit.form.text("seen"):
        raise Refused("this quota has been changed meanwhile; check what is set now, and try again")
    return quota


def _figures(visit: Visit, quota: Quota) -> list[str]:
    gettext, lines = visit.gettext, []
    if quota.jobs is not None:
        lines.append(gettext("Jobs at once: %(count)s", count=formats.count(quota.jobs)))
    if quota.cards is not None:
        lines.append(gettext("Cards at once: %(count)s", count=formats.count(quota.cards)))
    if quota.budget is not None:
        lines.append(gettext("Monthly budget: %(amount)s", amount=formats.price(quota.budget)))
    if quota.stop_running is not None:
        stops = quota.stop_running
        lines.append(
            gettext("Stops running jobs") if stops else gettext("Lets running jobs finish")
        )
    return lines
