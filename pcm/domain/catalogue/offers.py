"""The sizes of machine that a platform offers."""

from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from pcm.domain.kinds import Kind


class OfferKey(NamedTuple):
    """Identifies an offer on its platform, from one sync to the next."""

    centre: str
    queue: str
    source_id: str


@dataclass(frozen=True, kw_only=True)
class Offer:
    """One size of machine on one queue, as the platform describes it.

    Sizes are for one node. A value that the platform does not report is None.
    """

    source_id: str
    """The platform's own id for this size."""
    kinds: frozenset[Kind]
    """The kinds of job that can run on it."""
    centre: str = ""
    """The computing centre, or empty if the platform has no centres."""
    queue: str = ""
    """The platform's queue, pool or partition, or empty if it has none."""
    accelerator: str | None = None
    """One of `cards.ACCELERATORS` if it is known. A size with no cards has `CPU`."""
    card: str | None = None
    """The card's model, as `cards.identify_card` names it."""
    cards: int = 0
    cpu: float | None = None
    memory_bytes: int | None = None
    card_memory_bytes: int | None = None
    shared_memory_bytes: int | None = None
    internet: bool | None = None
    """Whether jobs on it can reach the internet."""
    max_nodes: int | None = None
    """The most nodes that one job may have, or None if there is no known limit."""
    max_runtime: timedelta | None = None
    """The longest that the queue lets a job run, or None if there is no known limit."""
    default_cpu: float | None = None
    """The cores of a job that names none, if a job gets only what it asks for.

    `cpu` and `memory_bytes` are then the most that a job may ask for. None means that every job
    gets the whole size.
    """
    default_memory_bytes: int | None = None
    """The memory of a job that names none, if `default_cpu` is set and the amount is known."""
    default_memory_per_cpu_bytes: int | None = None
    """The same for each of the job's cores, if that is how the platform decides it."""
    cpu_step: float | None = None
    """The cores that a job names are rounded up to a multiple of this, if `default_cpu` is set."""
    price: Decimal | None = None
    """The price for one node and one hour, in the platform's own unit."""
    detail: dict[str, str] = field(default_factory=dict)
    """Anything else that the adapter needs to ask for this size.

    It is stored, so put no secret here.
    """

    @property
    def key(self) -> OfferKey:
        return OfferKey(self.centre, self.queue, self.source_id)


@dataclass(frozen=True, kw_only=True)
class Capacity:
    """All that a platform has, which its jobs share. None, or a card left out, is not counted."""

    cpu: float | None = None
    memory_bytes: int | None = None
    cards: dict[str, int] = field(default_factory=dict)
    """The number of cards of each model, by the name that the offers have as `card`."""


@dataclass(frozen=True)
class Feed:
    """A platform's spec list: everything that it offers.

    An adapter that could fetch only part of the list must raise an error instead, because a sync
    withdraws the specs that are missing from it.
    """

    offers: tuple[Offer, ...]
    set_aside: tuple[str, ...] = ()
    """A note on each entry that could not be read or used, which says which it was and why.

    A stored spec whose `source_id` appears in a note is not withdrawn.
    """
    dormant: tuple[str, ...] = ()
    """The starts of the `source_id`s of sizes whose machines may be away for a while.

    A stored spec with such an id is neither withdrawn nor made smaller. An empty string stands for
    every size, as on a cluster that scales its pools to zero.
    """
    capacity: Capacity | None = None
    """Set by a platform that has no queue of its own, and would start every job at once.

    PCM then keeps a job in its own queue until the `cpu`, `memory` and cards that it asks for are
    free.
    """

    def may_be_dormant(self, offer: Offer) -> bool:
        return offer.source_id.startswith(self.dormant)
