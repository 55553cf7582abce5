"""The platforms' health and queues, and an operator's cordons, drains and prioritizing."""

from datetime import timedelta
from typing import Any

from fastapi import Response

from pcm import arguments
from pcm.domain import cards
from pcm.domain.errors import InvalidInput
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action
from pcm.server.console import typed_figures
from pcm.server.console.page import page
from pcm.server.console.visit import Visit
from pcm.services.placement import cordons, queue_head
from pcm.services.shared import queries

_QUEUE_LENGTH = 50
_MOST_PRIORITIZED = 1000


@page("GET /platforms", Action.READ_PLATFORMS)
def list_platforms(visit: Visit) -> Response:
    platforms = visit.client.platforms()
    waiting = queue_head.waiting_by_platform(visit.context) if visit.may(Action.MONITOR) else None
    return _render(visit, "platforms/list.html", platforms=platforms, waiting=waiting)


@page("GET /platforms/{name}", Action.READ_PLATFORMS)
def show_platform(visit: Visit, name: str) -> Response:
    platform, head = queries.get_platform(visit.context, name), None
    if visit.may(Action.MONITOR):
        head = queue_head.of_platform(visit.context, name, _QUEUE_LENGTH)
    return _render(visit, "platforms/show.html", platform=platform, head=head)


@page("POST /platforms/{name}/cordon", Action.ADMINISTER)
def cordon(visit: Visit, name: str) -> Response:
    visit.client.cordon(name, reason=visit.form.optional("reason"), duration=_duration(visit))
    return visit.done(visit.gettext("%(name)s is cordoned, and takes no new jobs.", name=name))


@page("POST /platforms/{name}/drain", Action.ADMINISTER)
def drain(visit: Visit, name: str) -> Response:
    reason = arguments.optional_label("reason", visit.form.optional("reason"))
    duration = _duration(visit)
    if not visit.confirmed:
        return _ask_to_drain(visit, name)
    visit.client.cordon(name, reason=reason, duration=duration, drain=True)
    return visit.done(visit.gettext("%(name)s is being drained.", name=name))


@page("POST /platforms/{name}/uncordon", Action.ADMINISTER)
def uncordon(visit: Visit, name: str) -> Response:
    visit.client.uncordon(name)
    return visit.done(visit.gettext("%(name)s is no longer cordoned.", name=name))


@page("POST /priorities", Action.ADMINISTER)
def prioritize(visit: Visit) -> Response:
    ids = [*visit.form.all("job"), *typed_figures.ids(visit.form.text("others"))]
    if not 0 < len(ids) <= _MOST_PRIORITIZED:
        raise InvalidInput(
            f"tick some jobs, or give up to {_MOST_PRIORITIZED:,} ids", field="others"
        )
    undo = visit.form.flag("undo")
    count = len(visit.client.prioritize(ids, reason=visit.form.optional("reason"), undo=undo))
    if undo:
        return visit.done(
            visit.ngettext(
                "%(num)s job has its usual turn.", "%(num)s jobs have their usual turn.", count
            )
        )
    return visit.done(
        visit.ngettext("%(num)s job is prioritized.", "%(num)s jobs are prioritized.", count)
    )


def _duration(visit: Visit) -> timedelta | None:
    typed = typed_figures.plain(visit.form.text("duration"))
    return arguments.duration("duration", typed) if typed else None


def _render(visit: Visit, template: str, **values: Any) -> Response:
    """Render a page with what the list and each platform's own page both show."""
    runtime = visit.browser.request.app.state.runtime
    return visit.render(
        template,
        components={each.name: each for each in visit.client.health()},
        # For anybody else, the service leaves out the balance, the strays and the last sync.
        sees_account=policy.allows(visit.principal, Action.READ_PLATFORMS),
        # Flower can shut workers down, so it is not offered to those who may only watch.
        flower_url=runtime.flower_url if visit.may(Action.ADMINISTER) else None,
        against_limits=cards.against_limits,
        **values,
    )


def _ask_to_drain(visit: Visit, name: str) -> Response:
    jobs = cordons.to_be_drained(visit.context, name)
    if jobs:
        consequence = visit.ngettext(
            "It will take no new jobs. The %(num)s job that waits there loses its place, and"
            " returns to PCM's queue. Running jobs are left to finish.",
            "It will take no new jobs. The %(num)s jobs that wait there lose their places, and"
            " return to PCM's queue. Running jobs are left to finish.",
            len(jobs),
        )
    else:
        consequence = visit.gettext(
            "It will take no new jobs. No job waits there now, so none is taken back."
            " Running jobs are left to finish."
        )
    return visit.ask(
        visit.gettext("Drain %(name)s?", name=name),
        consequence,
        visit.gettext("Drain"),
        [" · ".join(filter(None, (job.name, job.id, job.user))) for job in jobs],
    )
