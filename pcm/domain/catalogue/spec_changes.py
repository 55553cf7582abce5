"""How a platform's feed changes its specs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal

from pcm.domain import money
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.catalogue.specs import Shelf, Spec, flaw_in


@dataclass(frozen=True)
class SpecChanges:
    """What a feed changes. Added specs have the id 0 until they are stored."""

    set_aside: list[str]
    offered: int = 0
    added: list[Spec] = field(default_factory=list)
    changed: list[Spec] = field(default_factory=list)
    withdrawn: list[Spec] = field(default_factory=list)
    error: str | None = None
    """Why the feed is not believed, in which case it changes nothing."""


def compare_specs(
    platform: str, known: Sequence[Spec], feed: Feed, *, auto_shelve: bool, price_factor: Decimal
) -> SpecChanges:
    """Bring one platform's specs in line with its feed, keeping what operators decided."""
    offers, set_aside = [], list(feed.set_aside)
    for offer in {offer.key: offer for offer in feed.offers}.values():
        if flaw := flaw_in(offer, price_factor):
            set_aside.append(f"{offer.source_id}: {flaw}")
        else:
            offers.append(offer)
    if not offers and set_aside:
        return SpecChanges(
            set_aside, error="none of its specs could be read, so nothing was changed"
        )
    if not offers and {spec.synced for spec in known if spec.available} != {False}:
        # Taken at its word, it would withdraw every spec and fail the jobs that wait for a sync.
        return SpecChanges(set_aside, error="it offered no specs at all, so nothing was changed")

    revision = SpecChanges(set_aside, len(offers))
    unseen = {spec.key: spec for spec in known}
    for offer in offers:
        offered = {each.name: getattr(offer, each.name) for each in fields(Offer)}
        price = None if offer.price is None else money.rounded(offer.price * price_factor)
        old = unseen.pop(offer.key, None)
        if old is None:
            status = Shelf.ON if auto_shelve else Shelf.UNVERIFIED
            revision.added.append(
                Spec(id=0, platform=platform, status=status, unit_price=price, **offered)
            )
            continue
        new = replace(old, available=True, synced=True, **offered)
        if not old.priced_by_operator:
            new = replace(new, unit_price=price)
        if auto_shelve and old.status is Shelf.UNVERIFIED:
            new = replace(new, status=Shelf.ON)
        elif not auto_shelve and old.status is Shelf.ON and new.size != old.size:
            new = replace(new, status=Shelf.UNVERIFIED)
        if new != old:
            revision.changed.append(new)
    revision.withdrawn.extend(
        replace(spec, available=False)
        for spec in unseen.values()
        if spec.available and spec.synced and not _is_named(spec, set_aside)
    )
    return revision


def _is_named(spec: Spec, set_aside: Sequence[str]) -> bool:
    """An entry that could not be read has not vanished."""
    word = re.compile(rf"(?<![\w.-]){re.escape(spec.source_id)}(?![\w.-])")
    return any(word.search(note) for note in set_aside)
