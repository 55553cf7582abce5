"""What the form for a new job offers: only that which this user may choose now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.views import Platform
from pcm.domain.kinds import Kind
from pcm.server.console.fields import Fields
from pcm.server.console.labels import LABELS
from pcm.server.console.visit import Visit

Options = dict[str, str]
"""The text of each value in a list. The empty value leaves the field out of the document."""


@dataclass(frozen=True, kw_only=True)
class Choices:
    kinds: Options
    cards: Options
    orgs: Options
    platforms: dict[str, Platform]
    card_counts: list[int]
    secrets: list[str]

    @classmethod
    def of(cls, visit: Visit, typed: Fields) -> Self:
        specs = visit.client.specs(user=visit.principal.user)
        usable = {spec.platform for spec in specs}
        return cls(
            kinds=_kinds(visit, specs, typed.exact("kind")),
            cards={"": visit.gettext("None, or any")} | _cards(specs),
            orgs=_orgs(visit, typed.exact("org")),
            platforms={x.name: x for x in visit.client.platforms() if x.name in usable},
            card_counts=sorted({spec.cards for spec in specs if spec.cards}),
            secrets=[each.name for each in visit.client.secrets()],
        )


def _kinds(visit: Visit, specs: Sequence[Spec], chosen: str) -> Options:
    offered = {Kind.TRAIN, *(kind for spec in specs for kind in spec.kinds)}
    options = {x.value: visit.gettext(LABELS[Kind][x]) for x in Kind if x in offered}
    return _with_default(options, Kind.TRAIN, chosen)


def _cards(specs: Sequence[Spec]) -> Options:
    platforms = defaultdict[str, set[str]](set)
    for spec in specs:
        if spec.cards and spec.card:
            platforms[spec.hardware["card"]].add(spec.platform)
    return {card: f"{card} ({', '.join(sorted(platforms[card]))})" for card in sorted(platforms)}


def _orgs(visit: Visit, chosen: str) -> Options:
    """A user's only organisation pays by default. Of several, none does."""
    options = {org: org for org in sorted(visit.client.whoami().orgs)}
    if len(options) > 1:
        return {"": visit.gettext("No organisation")} | options
    return options and _with_default(options, min(options), chosen)


def _with_default(options: Options, default: str, chosen: str) -> Options:
    """Give the default the empty value, unless the document spells it out."""
    return {"" if value == default != chosen else value: text for value, text in options.items()}
