"""Shows each platform's last sync, and asks for a new one."""

from fastapi import Response

from pcm.domain.errors import Refused, WaitTimeout
from pcm.domain.identity.policy import Action
from pcm.server.console.page import page, waiting
from pcm.server.console.visit import Visit
from pcm.services.shared.waiting import Waiting

SYNC_SECONDS = 15


@page("GET /catalogue/sync", Action.READ_CATALOGUE)
def list_syncs(visit: Visit) -> Response:
    return visit.render("catalogue/syncs.html", platforms=visit.client.platforms())


@page("POST /catalogue/sync", Action.ADMINISTER)
def sync(visit: Visit) -> Waiting[Response]:
    platform = visit.form.optional("platform")
    try:
        reports = yield from waiting(visit.client.sync_specs(platform, timeout=SYNC_SECONDS))
    except WaitTimeout as error:
        raise Refused(f"{error}; the request stands, and its report will appear here") from None
    if failures := [f"{each.platform}: {each.error}" for each in reports if each.error]:
        raise Refused(f"the sync failed on {'; '.join(failures)}")
    return visit.done(
        visit.gettext(
            "The sync is done: %(added)s new, %(changed)s changed, %(withdrawn)s withdrawn.",
            added=sum(each.added for each in reports),
            changed=sum(each.changed for each in reports),
            withdrawn=sum(each.withdrawn for each in reports),
        )
    )
