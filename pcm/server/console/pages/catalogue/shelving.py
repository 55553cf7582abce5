"""Prices, shelves and unshelves one spec, the ticked ones, or all that a search found."""

from collections.abc import Sequence
from decimal import Decimal

from fastapi import Response

from pcm import arguments
from pcm.domain.catalogue.specs import Spec
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.server.console import formats, typed_figures
from pcm.server.console.fields import whole_number
from pcm.server.console.page import page
from pcm.server.console.pages.catalogue.specs import read_search
from pcm.server.console.visit import Visit
from pcm.services.catalogue import browsing, shelving

MOST_SPECS = 5000


def describe(spec: Spec) -> str:
    """Return a line that tells a spec from all others, for a list of what a change affects."""
    where = " / ".join(filter(None, (spec.platform, spec.centre, spec.queue, spec.source_id)))
    return f"#{spec.id} {where} ({spec.describe()})"


@page("POST /catalogue/price", Action.ADMINISTER)
def set_price(visit: Visit) -> Response:
    ids, price, reason = _read(visit)
    if price is None:
        raise InvalidInput("price: is required; 0 makes the specs free", field="price")
    if len(ids) > 1 and not visit.confirmed:
        question = visit.gettext(
            "Set the price of %(count)s specs to %(price)s?",
            count=len(ids),
            price=formats.price(price),
        )
        return _ask_about_price(visit, ids, price, question, visit.gettext("Set the price"))
    shelving.set_price(visit.context, ids, price, visit.principal.actor, reason)
    return visit.done(
        visit.ngettext(
            "%(num)s spec now costs %(price)s per node-hour.",
            "%(num)s specs now cost %(price)s per node-hour.",
            len(ids),
            price=formats.price(price),
        )
    )


@page("POST /catalogue/shelve", Action.ADMINISTER)
def shelve(visit: Visit) -> Response:
    ids, price, reason = _read(visit)
    if len(ids) > 1 and not visit.confirmed and (price is not None or visit.form.flag("all")):
        question = visit.gettext("Put %(count)s specs on the shelf?", count=len(ids))
        return _ask_about_price(visit, ids, price, question, visit.gettext("Shelve"))
    specs = shelving.shelve(visit.context, ids, price, visit.principal.actor, reason)
    notice = visit.ngettext(
        "%(num)s spec is on the shelf.", "%(num)s specs are on the shelf.", len(ids)
    )
    if unpriced := [f"#{spec.id}" for spec in specs if spec.unit_price is None]:
        notice += " " + visit.ngettext(
            "No job under a budget can use this spec until it has a price: %(ids)s",
            "No job under a budget can use these specs until they have a price: %(ids)s",
            len(unpriced),
            ids=", ".join(unpriced),
        )
    return visit.done(notice)


@page("POST /catalogue/unshelve", Action.ADMINISTER)
def unshelve(visit: Visit) -> Response:
    ids, price, reason = _read(visit)
    if price is not None:
        raise InvalidInput("price: unshelving sets no price, so leave it empty", field="price")
    if not visit.confirmed:
        return _ask_to_unshelve(visit, ids)
    shelving.unshelve(visit.context, ids, visit.principal.actor, reason)
    return visit.done(
        visit.ngettext(
            "%(num)s spec is off the shelf.", "%(num)s specs are off the shelf.", len(ids)
        )
    )


def _read(visit: Visit) -> tuple[list[int], Decimal | None, str | None]:
    """Return the ids of the specs that the form is about, its price and its reason."""
    form = visit.form
    if form.flag("all"):
        ids = [spec.id for spec in browsing.search(visit.context, read_search(visit, form)).specs]
    else:
        ids = sorted({whole_number("spec", each) for each in form.all("spec")})
    if not 0 < len(ids) <= MOST_SPECS:
        raise InvalidInput(f"choose from 1 to {MOST_SPECS:,} specs")
    # A comma is refused, because a price of "1,250" could well mean 1.25.
    typed = typed_figures.plain(form.text("price"))
    price = arguments.amount("price", typed) if typed else None
    return ids, price, arguments.optional_label("reason", form.optional("reason"))


def _ask_about_price(
    visit: Visit, ids: Sequence[int], price: Decimal | None, question: str, button: str
) -> Response:
    specs = browsing.select(visit.context, ids).specs
    if price is None:
        consequence = visit.gettext("Jobs will be placed on them, at the prices that they have.")
        return _ask(visit, ids, question, consequence, button, list(map(describe, specs)))
    consequence = visit.gettext(
        "A node will cost %(price)s an hour, and a sync will no longer change that."
        " Jobs that have been placed keep their price.",
        price=formats.price(price),
    )
    lines = [f"{describe(x)}: {_shown(x.unit_price)} → {_shown(price)}" for x in specs]
    return _ask(visit, ids, question, consequence, button, lines)


def _ask_to_unshelve(visit: Visit, ids: Sequence[int]) -> Response:
    selection = browsing.select(visit.context, ids)
    question = visit.ngettext(
        "Take %(num)s spec off the shelf?", "Take %(num)s specs off the shelf?", len(ids)
    )
    sentences = [visit.gettext("Queued jobs that no other spec suits will wait.")]
    if active := selection.active:
        sentences.append(
            visit.ngettext(
                "%(num)s job has been placed there already, and goes on.",
                "%(num)s jobs have been placed there already, and go on.",
                active,
            )
        )
    if selection.emptied_queues:
        sentences.append(
            visit.ngettext(
                "%(num)s queue will have nothing left on the shelf.",
                "%(num)s queues will have nothing left on the shelf.",
                selection.emptied_queues,
            )
        )
    lines = list(map(describe, selection.specs))
    return _ask(visit, ids, question, " ".join(sentences), visit.gettext("Unshelve"), lines)


def _ask(
    visit: Visit, ids: Sequence[int], question: str, text: str, button: str, lines: Sequence[str]
) -> Response:
    """Ask about exactly these specs, even if the search finds others by the time of the answer."""
    return visit.ask(question, text, button, lines, {"all": (), "spec": map(str, ids)})


def _shown(price: Decimal | None) -> str:
    return formats.NOTHING if price is None else formats.price(price)
