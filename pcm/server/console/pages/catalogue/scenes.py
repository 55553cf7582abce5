"""Lists, adds, edits and removes scenes.

A scene's name may be any text, such as `..`, so it goes in the query and never in a path.
"""

from fastapi import Response

from pcm.domain.catalogue.access import Scene
from pcm.domain.catalogue.spec_search import SpecSearch
from pcm.domain.identity.policy import Action
from pcm.domain.kinds import Kind
from pcm.server.console.fields import whole_number
from pcm.server.console.page import page
from pcm.server.console.pages.catalogue.shelving import describe
from pcm.server.console.pages.catalogue.specs import by_queue
from pcm.server.console.visit import Visit
from pcm.services.catalogue import access, browsing

_LIST = "/catalogue/scenes"
_MOST_BOXES = 400


@page("GET /catalogue/scenes", Action.READ_CATALOGUE)
def list_scenes(visit: Visit) -> Response:
    return visit.render("catalogue/scenes.html", scenes=visit.client.scenes())


@page("GET /catalogue/scenes/new", Action.ADMINISTER)
def new_scene_form(visit: Visit) -> Response:
    return _render_form(visit, None)


@page("GET /catalogue/scenes/edit", Action.ADMINISTER)
def edit_scene_form(visit: Visit) -> Response:
    return _render_form(visit, access.get_scene(visit.context, visit.query.text("scene")))


@page("POST /catalogue/scenes/new", Action.ADMINISTER)
def add_scene(visit: Visit) -> Response:
    form, specs = visit.form, _spec_ids(visit)
    name = visit.once(
        lambda client: (
            client.add_scene(
                form.text("scene"), kind=form.text("kind"), specs=specs, orgs=form.all("orgs")
            ).name
        )
    )
    return visit.done(visit.gettext("The scene %(name)s is saved.", name=name), _LIST)


@page("POST /catalogue/scenes/edit", Action.ADMINISTER)
def edit_scene(visit: Visit) -> Response:
    form = visit.form
    scene = visit.client.edit_scene(
        form.text("scene"), specs=_spec_ids(visit), orgs=form.all("orgs")
    )
    return visit.done(visit.gettext("The scene %(name)s is saved.", name=scene.name), _LIST)


@page("POST /catalogue/scenes/remove", Action.ADMINISTER)
def remove_scene(visit: Visit) -> Response:
    name = visit.form.text("scene")
    if not visit.confirmed:
        return _ask_to_remove(visit, access.get_scene(visit.context, name))
    visit.once(lambda client: client.remove_scene(name).name)
    return visit.done(visit.gettext("The scene %(name)s is removed.", name=name), _LIST)


def _render_form(visit: Visit, scene: Scene | None) -> Response:
    """Offer a box for each spec. In a large catalogue, the rest are given by their ids."""
    every = browsing.search(visit.context, SpecSearch()).specs
    chosen = scene.specs if scene else frozenset()
    chosen_first = sorted(every, key=lambda spec: spec.id not in chosen)
    boxed = {spec.id for spec in chosen_first[:_MOST_BOXES]}
    return visit.render(
        "catalogue/scene_form.html",
        scene=scene,
        queues=by_queue([spec for spec in every if spec.id in boxed]),
        has_more=len(every) > len(boxed),
        more=" ".join(map(str, sorted(chosen - boxed))),
        orgs=visit.client.orgs(),
        Kind=Kind,
    )


def _spec_ids(visit: Visit) -> list[int]:
    typed = visit.form.text("more").replace(",", " ").split()
    ticked = [whole_number("specs", each) for each in visit.form.all("specs")]
    return [*ticked, *(whole_number("more", each.removeprefix("#")) for each in typed)]


def _ask_to_remove(visit: Visit, scene: Scene) -> Response:
    others = [each for each in visit.client.scenes() if each.name != scene.name]
    opened = scene.specs.difference(*(each.specs for each in others))
    sentences = []
    if kept := len(scene.specs - opened):
        sentences.append(
            visit.ngettext(
                "%(num)s of its specs will be offered only through other scenes.",
                "%(num)s of its specs will be offered only through other scenes.",
                kept,
            )
        )
    if opened:
        sentences.append(
            visit.ngettext(
                "%(num)s spec is in no other scene, and will be open to everyone:",
                "%(num)s specs are in no other scene, and will be open to everyone:",
                len(opened),
            )
        )
    return visit.ask(
        visit.gettext("Remove the scene %(name)s?", name=scene.name),
        " ".join(sentences),
        visit.gettext("Remove"),
        list(map(describe, browsing.select(visit.context, list(opened)).specs)),
    )
