"""The catalogue's queues and specs."""

import re
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain import money
from pcm.domain.catalogue.offers import Offer
from pcm.domain.quantities import MAX_BYTES, describe_bytes

_BYTE_FIELDS = ("memory_bytes", "card_memory_bytes", "shared_memory_bytes")
SIZE_FIELDS = ("accelerator", "card", "cards", "cpu", *_BYTE_FIELDS)

_LONGEST_NAME = 255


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
    synced: bool = True
    """It comes from the platform's feed. No sync withdraws one that does not."""

    @property
    def size(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in SIZE_FIELDS)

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
            "internet": self.internet,
            "max_nodes": self.max_nodes,
            "unit_price": None if self.unit_price is None else money.format_amount(self.unit_price),
            "status": self.status.value,
            "available": self.available,
        }

    def facts(self) -> dict[str, Any]:
        """All that can change, as the audit trail records it."""
        unlisted = ("detail", "priced_by_operator", "synced")
        facts = self.to_json() | {name: getattr(self, name) for name in unlisted}
        del facts["id"]
        quoted = None if self.price is None else money.format_amount(self.price)
        return facts | {"platform_price": quoted}


UNKNOWN_SPEC = Spec(id=0, platform="", source_id="unknown", kinds=frozenset(), status=Shelf.OFF)
"""For an attempt whose real spec cannot be told. Its time is reported as unpriced."""


@dataclass(frozen=True)
class Queue:
    """One pool of one card at one centre. A name that its platform does not have is empty."""

    id: int
    platform: str
    centre: str
    queue: str
    accelerator: str
    card: str
    specs: int
    available: int
    on_shelf: int
    """How many of its available specs are on the shelf."""

    def to_json(self) -> dict[str, Any]:
        return {name: None if value == "" else value for name, value in vars(self).items()}


def flaw_in(offer: Offer, price_factor: Decimal = Decimal(1)) -> str | None:
    """Why the catalogue cannot hold an offer."""
    price = offer.price
    if price is not None and not (
        price.is_finite() and price >= 0 and max(price, price * price_factor) <= money.MAX_AMOUNT
    ):
        return f"its price of {price} makes no sense"
    if not 0 <= offer.cards <= 1_000_000:
        return f"its count of {offer.cards} cards makes no sense"
    for size in (getattr(offer, name) for name in ("cpu", "max_nodes", *_BYTE_FIELDS)):
        if size is not None and not 0 <= size <= MAX_BYTES:
            return f"its size of {size} makes no sense"
    if not all(isinstance(each, str) for pair in offer.detail.items() for each in pair):
        return "its detail contains something other than text"
    names = (*offer.key, offer.accelerator or "", offer.card or "")
    # Such a name would be changed in the storing, and then not be recognised in the next feed.
    if re.search(r"[\x00\ud800-\udfff]", "".join(names)):
        return "one of its names contains NUL or invalid Unicode"
    if max(map(len, names)) > _LONGEST_NAME:
        return f"one of its names is longer than {_LONGEST_NAME} characters"
    return None
