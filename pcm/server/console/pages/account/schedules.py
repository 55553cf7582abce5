"""Adds, pauses, resumes and removes the caller's schedules."""

from fastapi import Response

from pcm import arguments
from pcm.client import Client
from pcm.domain.errors import InvalidInput, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.schedules.documents import Runnable
from pcm.domain.schedules.records import Overlap, check_name
from pcm.domain.schedules.timetable import parse_cron
from pcm.server.console import documents
from pcm.server.console.documents import Mistake
from pcm.server.console.page import page
from pcm.server.console.pasted_text import lookalike_warnings
from pcm.server.console.typed_figures import plain
from pcm.server.console.visit import Visit
from pcm.services.schedules import keeping
from pcm.services.shared.context import Context


@page("POST /account/schedules", Action.KEEP_SCHEDULES)
def add(visit: Visit) -> Response:
    form, user = visit.form, visit.principal.user
    name = check_name(form.text("name"))
    cron = parse_cron(arguments.label("cron", plain(form.exact("cron"))))
    timezone = arguments.timezone(plain(form.exact("timezone")) or None)
    overlap = arguments.member("overlap", form.text("overlap") or Overlap.SKIP, Overlap)
    written = documents.parse(form.exact("document"), "document")
    with documents.errors_in_text("document", written):
        document = _own(documents.validate(written, written), user)

    def store(context: Context) -> str:
        update = form.flag("update")
        if not update and any(x.name == name for x in keeping.list_schedules(context, user)):
            raise InvalidInput(
                f"name: you have a schedule {name} already; choose another name, or tick the box"
                " to replace it",
                field="name",
            )
        try:
            schedule = keeping.add(
                context,
                name,
                document,
                cron=cron,
                timezone=timezone,
                overlap=overlap,
                update=update,
                by=visit.principal.actor,
            )
        except (InvalidInput, Refused) as error:
            mistake = Mistake.of(error, written)
            raise (error if mistake.field == "cron" else mistake.in_text("document")) from None
        messages = [documents.for_browser(each).message for each in schedule.warnings]
        return " ".join([*lookalike_warnings(written, visit.gettext), "; ".join(messages)]).strip()

    warnings = visit.once_with_context(store)
    notice = visit.gettext("The schedule %(name)s has been saved.", name=name)
    if warnings:
        notice += " " + visit.gettext("Warnings: %(messages)s", messages=warnings)
    return visit.done(notice)


@page("POST /account/schedules/{name}/pause", Action.KEEP_SCHEDULES)
def pause(visit: Visit, name: str) -> Response:
    visit.client.pause_schedule(name)
    return visit.done(visit.gettext("The schedule %(name)s has been paused.", name=name))


@page("POST /account/schedules/{name}/resume", Action.KEEP_SCHEDULES)
def resume(visit: Visit, name: str) -> Response:
    visit.client.resume_schedule(name)
    return visit.done(visit.gettext("The schedule %(name)s has been resumed.", name=name))


@page("POST /account/schedules/{name}/remove", Action.KEEP_SCHEDULES)
def remove(visit: Visit, name: str) -> Response:
    gettext, name = visit.gettext, check_name(name)
    if not visit.confirmed:
        consequence = gettext(
            "It will submit nothing more, and its document is deleted. Its earlier runs go on."
        )
        return visit.ask(gettext("Remove this schedule?"), consequence, gettext("Remove"), [name])

    def remove_once(client: Client) -> str:
        client.remove_schedule(name)
        return name

    visit.once(remove_once)
    return visit.done(gettext("The schedule %(name)s has been removed.", name=name))


def _own(document: Runnable, user: str) -> Runnable:
    """Refuse what an operator may do elsewhere, because this page would not list the result."""
    if document.user not in (None, user):
        raise InvalidInput(f"user: this page keeps the schedules of {quoted(user)}; leave user out")
    return document
