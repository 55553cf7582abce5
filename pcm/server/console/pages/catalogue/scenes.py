"""Lists, adds, edits and removes scenes.

A scene's name may be any text, such as `..`, so it goes in the query and never in a path.
"""

from dataclasses import replace

from fastapi import Response

from pcm.domain.catalogue.access import Scene
from pcm.domain.catalogue.spec_search import SpecSearch
from pcm.domain.identity.policy import Action
from pcm.domain.kinds import Kind
from pcm.server.console import edits, typed_figures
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
    return visit.done(visit.gettext("The scene %(name)s has been saved.", name=name), _LIST)


@page("POST /catalogue/scenes/edit", Action.ADMINISTER)
@edits.one_at_a_time
def edit_scene(visit: Visit) -> Response:
    form = visit.form
    old = access.get_scene(visit.context, form.text("scene"))
    specs = edits.merge(form, "specs", set(map(str, old.specs)), set(map(str, _spec_ids(visit))))
    orgs = edits.merge(form, "orgs", old.orgs, set(form.all("orgs")))
    new = replace(old, specs=frozenset(map(int, specs)), orgs=frozenset(orgs))
    if new.specs and not visit.confirmed and (effects := _effects(visit, old, new)):
        return visit.ask(
            visit.gettext("Change the scene %(name)s?", name=old.name),
            visit.gettext("This changes who may use its specs. Jobs that have been placed go on."),
            visit.gettext("Save the scene"),
            effects,
        )
    scene = visit.client.edit_scene(old.name, specs=new.specs, orgs=new.orgs)
    return visit.done(visit.gettext("The scene %(name)s has been saved.", name=scene.name), _LIST)


@page("POST /catalogue/scenes/remove", Action.ADMINISTER)
def remove_scene(visit: Visit) -> Response:
    name = visit.form.text("scene")
    if not visit.confirmed:
        return _ask_to_remove(visit, access.get_scene(visit.context, name))
    visit.once(lambda client: client.remove_scene(name).name)
    return visit.done(visit.gettext("The scene %(name)s has been removed.", name=name), _LIST)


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
        original=scene and edits.encode(specs=sorted(scene.specs), orgs=sorted(scene.orgs)),
        orgs=visit.client.orgs(),
        Kind=Kind,
    )


def _spec_ids(visit: Visit) -> list[int]:
    typed = typed_figures.ids(visit.form.text("more"))
    ticked = [whole_number("specs", each) for each in visit.form.all("specs")]
    return [*ticked, *(whole_number("more", each) for each in typed)]


def _in_no_other_scene(visit: Visit, scene: Scene) -> frozenset[int]:
    others = (each.specs for each in visit.client.scenes() if each.name != scene.name)
    return scene.specs.difference(*others)


def _effects(visit: Visit, old: Scene, new: Scene) -> list[str]:
    """Return a line for each thing that an edit takes away, or opens to everyone."""
    gettext, lines = visit.gettext, []
    if new.public and not old.public:
        lines.append(gettext("The scene will be open to everyone."))
    elif old.public and not new.public:
        lines.append(gettext("The scene will no longer be open to everyone."))
    else:
        lost = sorted(old.orgs - new.orgs)
        lines += [gettext("No longer offered to %(org)s", org=org) for org in lost]
    opened = _in_no_other_scene(visit, old)
    for spec in browsing.select(visit.context, list(old.specs - new.specs)).specs:
        lines.append(
            gettext("Open to everyone: %(spec)s", spec=describe(spec))
            if spec.id in opened
            else gettext("Offered only through other scenes: %(spec)s", spec=describe(spec))
        )
    return lines


def _ask_to_remove(visit: Visit, scene: Scene) -> Response:
    opened = _in_no_other_scene(visit, scene)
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
