"""Lists specs by queue, and shows one spec."""

from collections.abc import Sequence
from http import HTTPStatus
from itertools import groupby

from fastapi import Response

from pcm import arguments
from pcm.domain.catalogue.access import Scene
from pcm.domain.catalogue.spec_search import SpecSearch, SpecStatus, queue_of
from pcm.domain.catalogue.specs import Spec
from pcm.domain.errors import InvalidInput, NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.kinds import Kind
from pcm.server.console.fields import Fields, whole_number
from pcm.server.console.page import page
from pcm.server.console.visit import Visit
from pcm.services.catalogue import access, admin, browsing

PAGE_SIZE = 100
_CHANGES_SHOWN = 20


def read_search(visit: Visit, fields: Fields) -> SpecSearch:
    """Return the search in a page's address, or in a form that acts on all that it found."""
    kind, standing, scene = map(fields.optional, ("kind", "status", "scene"))
    return SpecSearch(
        platform=fields.optional("platform"),
        card=arguments.optional_label("card", fields.optional("card")),
        kind=arguments.job_kind(kind) if kind else None,
        standing=arguments.member("status", standing, SpecStatus) if standing else None,
        scene=access.get_scene(visit.context, scene) if scene else None,
        text=arguments.optional_label("q", fields.text("q").lstrip("#") or None),
    )


def by_queue(specs: Sequence[Spec]) -> list[list[Spec]]:
    """Group specs that are already in the order of their queues."""
    return [list(group) for _, group in groupby(specs, queue_of)]


@page("GET /catalogue", Action.READ_CATALOGUE)
def list_specs(visit: Visit) -> Response:
    problem = None
    try:
        wanted, number = read_search(visit, visit.query), visit.query.number("page") or 1
        found = browsing.search(visit.context, wanted)
    except (InvalidInput, NotFound) as error:
        problem, wanted, number = error, SpecSearch(), 1
        found = browsing.search(visit.context, wanted)
    matching = [] if problem else found.specs
    # Shelving the last specs of a review leaves its last page empty.
    last = max(-(-len(matching) // PAGE_SIZE), 1)
    number = min(number, last)
    shown = matching[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    scenes = visit.client.scenes()
    return visit.render(
        "catalogue/specs.html",
        HTTPStatus.UNPROCESSABLE_ENTITY if problem else HTTPStatus.OK,
        problem=problem,
        wanted=wanted,
        found=found,
        queues=by_queue(shown),
        number=number,
        last=last,
        scene_names=[scene.name for scene in scenes],
        scenes=_scenes_of(shown, scenes),
        changes=browsing.why_unverified(visit.context, shown),
        Kind=Kind,
        SpecStatus=SpecStatus,
    )


@page("GET /catalogue/specs/{id}", Action.READ_CATALOGUE)
def show_spec(visit: Visit, id: str) -> Response:
    selection = browsing.select(visit.context, [whole_number("spec", id)])
    (spec,) = selection.specs
    return visit.render(
        "catalogue/spec.html",
        spec=spec,
        standing=SpecStatus.of(spec),
        active=selection.active,
        scenes=_scenes_of([spec], visit.client.scenes())[spec.id],
        history=admin.spec_changes(visit.context, spec.id, _CHANGES_SHOWN, None),
        Kind=Kind,
    )


def _scenes_of(specs: Sequence[Spec], scenes: Sequence[Scene]) -> dict[int, list[Scene]]:
    return {spec.id: [scene for scene in scenes if spec.id in scene.specs] for spec in specs}
