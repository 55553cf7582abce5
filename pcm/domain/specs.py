"""The catalogue's specs, and how a platform's feed changes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain import money
from pcm.domain.offers import Feed, Offer
from pcm.domain.quantities import MAX_BYTES, describe_bytes


class Shelf(StrEnum):
    UNVERIFIED = "unverified"
    ON = "on_shelf"
    OFF = "off_shelf"


@dataclass(frozen=True, kw_only=True)
class Spec(Offer):
    """An offer in the catalogue. Jobs are placed on it while it is on the shelf and available."""

    id: int
    platform: str
    status: Shelf
    available: bool = True
    unit_price: Decimal | None = None
    """For one node and one hour, in the installation's unit. None is unknown, not free."""
    priced_by_operator: bool = False

    def describe(self) -> str:
        parts = [
            f"{self.cards} x {self.card or self.accelerator or 'card'}" if self.cards else None,
            None if self.cpu is None else f"{self.cpu:g} CPU",
            None if self.memory_bytes is None else describe_bytes(self.memory_bytes),
        ]
        return ", ".join(filter(None, parts)) or self.source_id

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "platform": self.platform,
            "centre": self.centre or None,
            "queue": self.queue or None,
            "source_id": self.source_id,
            "kinds": sorted(kind.value for kind in self.kinds),
            "accelerator": self.accelerator,
            "card": self.card,
            "cards": self.cards,
            "cpu": int(self.cpu) if self.cpu and self.cpu % 1 == 0 else self.cpu,
            "memory_bytes": self.memory_bytes,
            "card_memory_bytes": self.card_memory_bytes,
            "shared_memory_bytes": self.shared_memory_bytes,
            "unit_price": None if self.unit_price is None else money.format_amount(self.unit_price),
            "status": self.status.value,
            "available": self.available,
        }


@dataclass(frozen=True)
class Revision:
    """What a feed changes. Added specs have the id 0 until they are stored."""

    added: list[Spec]
    changed: list[Spec]
    withdrawn: list[Spec]
    set_aside: list[str]


def revise(
    platform: str, known: Sequence[Spec], feed: Feed, *, auto_shelve: bool, price_factor: Decimal
) -> Revision:
    """Bring one platform's specs in line with its feed, keeping what operators decided."""
    revision = Revision([], [], [], list(feed.set_aside))
    unseen = {spec.key: spec for spec in known}
    for offer in {offer.key: offer for offer in feed.offers}.values():
        if flaw := _flaw(offer, price_factor):
            revision.set_aside.append(f"{offer.source_id}: {flaw}")
            continue
        offered = {field.name: getattr(offer, field.name) for field in fields(Offer)}
        price = None if offer.price is None else money.rounded(offer.price * price_factor)
        old = unseen.pop(offer.key, None)
        if old is None:
            status = Shelf.ON if auto_shelve else Shelf.UNVERIFIED
            revision.added.append(
                Spec(id=0, platform=platform, status=status, unit_price=price, **offered)
            )
            continue
        new = replace(old, available=True, **offered)
        if not old.priced_by_operator:
            new = replace(new, unit_price=price)
        if auto_shelve and old.status is Shelf.UNVERIFIED:
            new = replace(new, status=Shelf.ON)
        elif not auto_shelve and old.status is Shelf.ON and _size(new) != _size(old):
            new = replace(new, status=Shelf.UNVERIFIED)
        if new != old:
            revision.changed.append(new)
    revision.withdrawn.extend(
        replace(spec, available=False) for spec in unseen.values() if spec.available
    )
    return revision


def _flaw(offer: Offer, price_factor: Decimal) -> str | None:
    price = offer.price
    if price is not None and not (
        price.is_finite() and price >= 0 and max(price, price * price_factor) <= money.MAX_AMOUNT
    ):
        return f"its price of {price} makes no sense"
    if not 0 <= offer.cards <= 1_000_000:
        return f"its count of {offer.cards} cards makes no sense"
    memories = (offer.memory_bytes, offer.card_memory_bytes, offer.shared_memory_bytes)
    for size in (offer.cpu, offer.max_nodes, *memories):
        if size is not None and not 0 <= size <= MAX_BYTES:
            return f"its size of {size} makes no sense"
    # Such a key would be changed in the storing, and then not be recognised in the next feed.
    if re.search(r"[\x00\ud800-\udfff]", "".join(offer.key)):
        return "its id is not text"
    return None


def _size(spec: Spec) -> tuple[object, ...]:
    sizes = (spec.cpu, spec.memory_bytes, spec.card_memory_bytes, spec.shared_memory_bytes)
    return (spec.accelerator, spec.card, spec.cards, *sizes)
