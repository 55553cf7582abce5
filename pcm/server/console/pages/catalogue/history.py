"""Shows who changed the specs and the scenes."""

from fastapi import Response

from pcm import arguments
from pcm.domain.audit import AuditFilter
from pcm.domain.catalogue.spec_search import SpecSearch
from pcm.domain.catalogue.specs import Spec
from pcm.domain.identity.policy import Action
from pcm.server.console.page import page
from pcm.server.console.visit import Visit
from pcm.services.catalogue import admin, browsing

_PAGE_SIZE = 50


@page("GET /catalogue/history", Action.READ_CATALOGUE)
def spec_history(visit: Visit) -> Response:
    spec_id = visit.query.number("spec")
    history = admin.spec_changes(visit.context, spec_id, _PAGE_SIZE, _cursor(visit))
    specs = specs_by_subject(visit)
    return visit.render(
        "catalogue/history.html", history=history, topic="spec", spec_id=spec_id, specs=specs
    )


@page("GET /catalogue/history/scenes", Action.ADMINISTER)
def scene_history(visit: Visit) -> Response:
    history = admin.audit_entries(visit.context, AuditFilter("scene"), _PAGE_SIZE, _cursor(visit))
    return visit.render(
        "catalogue/history.html", history=history, topic="scene", spec_id=None, specs={}
    )


def specs_by_subject(visit: Visit) -> dict[str, Spec]:
    """Return every spec by its id as text, which is how the audit trail names it."""
    return {str(spec.id): spec for spec in browsing.search(visit.context, SpecSearch()).specs}


def _cursor(visit: Visit) -> int | None:
    return arguments.numeric_cursor(visit.query.optional("cursor"))
