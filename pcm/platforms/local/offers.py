"""Turns the host's cores, memory and cards into sizes, and a size back into cards."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from pcm.domain.cards import CPU, GIB, GPU, is_match, is_share
from pcm.domain.catalogue.offers import Capacity, Feed, Offer
from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms.errors import NoCapacity
from pcm.platforms.local.nvidia import Device, Inventory

_CARD_SIZE_PREFIX = "gpu-"


def host_feed(inventory: Inventory, price: Decimal | None) -> Feed:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    host = Offer(
        source_id="host",
        kinds=frozenset(BATCH_KINDS),
        accelerator=CPU,
        cpu=cores,
        memory_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        internet=True,
        max_nodes=1,
        price=price,
    )
    offers = (host, *_card_sizes(host, inventory.devices))
    capacity = Capacity(cpu=host.cpu, memory_bytes=host.memory_bytes)
    if inventory.problem:
        # The stored sizes stay, so that their jobs wait and do not fail. The number of cards is
        # unknown, so only `create` decides whether a job's cards are free.
        return Feed(offers, (inventory.problem,), (_CARD_SIZE_PREFIX,), capacity)
    counts = dict(Counter(each.model for each in inventory.devices))
    return Feed(offers, capacity=replace(capacity, cards=counts))


def _card_sizes(host: Offer, devices: Sequence[Device]) -> Iterator[Offer]:
    """Yield sizes of 1 to n cards for each model, and for each amount of memory that it has.

    A card with more memory also counts towards the sizes with less.
    """
    for model, memory in sorted({(each.model, each.memory_bytes or 0) for each in devices}):
        size = replace(host, accelerator=GPU, card=model, card_memory_bytes=memory or None)
        name = f"{model}-{memory // GIB}G" if memory else model
        # A CUDA process can use only one MIG slice.
        most = 1 if is_share(model) else len(_suitable(size, devices))
        for count in range(1, most + 1):
            yield replace(size, source_id=f"{_CARD_SIZE_PREFIX}{name}-x{count}", cards=count)


def candidate_cards(offer: Offer, inventory: Inventory) -> list[str]:
    """Return the UUIDs of the cards that a job of this size may get, those with least memory first.

    The list is empty for a size that an operator added for cards that `nvidia-smi` does not list,
    such as another maker's. Raises `NoCapacity` if the host has too few cards.
    """
    suitable = _suitable(offer, inventory.devices)
    if not suitable and not offer.source_id.startswith(_CARD_SIZE_PREFIX):
        return []
    if len(suitable) < offer.cards:
        found = f"the job needs {offer.cards} x {offer.card}, and the worker has {len(suitable)}"
        raise NoCapacity(inventory.problem or found)
    return [each.uuid for each in sorted(suitable, key=lambda each: each.memory_bytes or 0)]


def _suitable(offer: Offer, devices: Sequence[Device]) -> list[Device]:
    return [
        each
        for each in devices
        if offer.card
        and is_match(offer.card, each.model)
        and (each.memory_bytes or 0) >= (offer.card_memory_bytes or 0)
    ]
