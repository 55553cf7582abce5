"""Compares a platform's spec list with the catalogue, to find what a sync must change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal

from pcm.domain import money
from pcm.domain.catalogue.offers import Feed, Offer, OfferKey
from pcm.domain.catalogue.specs import Shelf, Spec, why_unstorable

# The memory that machines of one type report differs a little from one to the next.
_SAME_SIZE = 0.99


@dataclass(frozen=True)
class SpecChanges:
    """The changes that one sync makes. Added specs have the id 0 until they are stored."""

    set_aside: list[str]
    """A note on each entry that was skipped because it could not be read or made no sense."""
    offered: int = 0
    """How many usable offers the spec list had."""
    added: list[Spec] = field(default_factory=list)
    changed: list[Spec] = field(default_factory=list)
    withdrawn: list[Spec] = field(default_factory=list)
    """The specs that the platform no longer lists, marked as unavailable."""
    error: str | None = None
    """Why the spec list is not trusted. If this is set, nothing is changed."""


def compare_specs(
    platform: str, known: Sequence[Spec], feed: Feed, *, auto_shelve: bool, price_factor: Decimal
) -> SpecChanges:
    """Return the changes that bring the `known` specs in line with the platform's spec list.

    An operator's prices are kept, and a spec that was taken off the shelf stays off. With
    `auto_shelve`, new and unverified specs go on the shelf. Without it, new specs are unverified,
    and so is a shelved spec whose size has changed. `price_factor` converts the platform's prices
    to the installation's unit.
    """
    offers, set_aside = [], list(feed.set_aside)
    for offer in {offer.key: offer for offer in feed.offers}.values():
        if problem := why_unstorable(offer, price_factor):
            set_aside.append(f"{offer.source_id}: {problem}")
        else:
            offers.append(offer)
    offers = _with_dormant_sizes(offers, known, feed)
    if not offers and set_aside:
        error = f"none of its specs could be used, so nothing was changed ({set_aside[0]})"
        return SpecChanges(set_aside, error=error)
    if not offers and {spec.synced for spec in known if spec.available} != {False}:
        # An empty list is not trusted unless every available spec was added by an operator. It
        # would withdraw every synced spec, and fail the jobs that are waiting for a sync.
        return SpecChanges(set_aside, error="it offered no specs at all, so nothing was changed")

    changes = SpecChanges(set_aside, len(offers))
    unlisted = {spec.key: spec for spec in known}
    for offer in offers:
        offered = {each.name: getattr(offer, each.name) for each in fields(Offer)}
        price = None if offer.price is None else money.rounded(offer.price * price_factor)
        old = unlisted.pop(offer.key, None)
        if old is None:
            status = Shelf.ON if auto_shelve else Shelf.UNVERIFIED
            changes.added.append(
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
            changes.changed.append(new)
    changes.withdrawn.extend(
        replace(spec, available=False)
        for spec in unlisted.values()
        if spec.available and spec.synced and not _is_mentioned(spec, set_aside)
    )
    return changes


def _with_dormant_sizes(offers: Sequence[Offer], known: Sequence[Spec], feed: Feed) -> list[Offer]:
    """Return the offers, and what the catalogue remembers of the machines that are away."""
    sizes: dict[OfferKey, Offer] = {
        spec.key: spec
        for spec in known
        if spec.available and spec.synced and feed.may_be_dormant(spec)
    }
    for offer in offers:
        old = sizes.get(offer.key)
        if old and not (_covers(old, offer) or _covers(offer, old)):
            # One has more cores and the other more memory, so both are kept.
            offer = replace(offer, source_id=f"{offer.source_id}+{offer.cpu or 0:g}cores")
            old = sizes.get(offer.key)
        if old and _covers(old, offer):
            offer = replace(offer, cpu=old.cpu, memory_bytes=old.memory_bytes)
        if old and old.max_nodes and offer.max_nodes:
            offer = replace(offer, max_nodes=max(old.max_nodes, offer.max_nodes))
        sizes[offer.key] = offer
    return list(sizes.values())


def _covers(large: Offer, small: Offer) -> bool:
    pairs = ((large.cpu, small.cpu), (large.memory_bytes, small.memory_bytes))
    return all((has or 0) >= (needs or 0) * _SAME_SIZE for has, needs in pairs)


def _is_mentioned(spec: Spec, set_aside: Sequence[str]) -> bool:
    """Return whether a note names the spec. If one does, the spec is unreadable but not gone."""
    word = re.compile(rf"(?<![\w.-]){re.escape(spec.source_id)}(?![\w.-])")
    return any(word.search(note) for note in set_aside)
