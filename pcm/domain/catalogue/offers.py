"""The sizes of machine that a platform offers."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from pcm.domain.kinds import Kind


class OfferKey(NamedTuple):
    centre: str
    queue: str
    source_id: str


@dataclass(frozen=True, kw_only=True)
class Offer:
    """One size on one queue, as the platform describes it. What it does not say is None."""

    source_id: str
    kinds: frozenset[Kind]
    centre: str = ""
    queue: str = ""
    accelerator: str | None = None
    """One of `cards.ACCELERATORS` where it is known, and `CPU` for a size with no cards."""
    card: str | None = None
    """The name that `cards.identify_card` gives."""
    cards: int = 0
    cpu: float | None = None
    memory_bytes: int | None = None
    card_memory_bytes: int | None = None
    shared_memory_bytes: int | None = None
    internet: bool | None = None
    max_nodes: int | None = None
    price: Decimal | None = None
    """For one node and one hour, in the platform's own unit."""
    detail: dict[str, str] = field(default_factory=dict)
    """Whatever else the adapter needs to ask for this size. It is stored, so no secrets."""

    @property
    def key(self) -> OfferKey:
        return OfferKey(self.centre, self.queue, self.source_id)


@dataclass(frozen=True)
class Feed:
    """Everything that a platform offers. A feed that could be read only in part is an error."""

    offers: tuple[Offer, ...]
    set_aside: tuple[str, ...] = ()
    """For each entry that made no sense, which it was and why. A spec whose id it names is kept."""
