"""Builds the spec list from ModelArts's flavours for training.

An offer's `source_id` is the flavour, and its `queue` is a dedicated pool.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from pcm.domain import cards
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.platforms.lenient import Identifier, Maybe, read
from pcm.platforms.messages import Shape
from pcm.platforms.modelarts.payloads import Payload

_TRAINING = frozenset(BATCH_KINDS)
_POOL_FLAVORS = {1: "xlarge", 2: "2xlarge", 4: "4xlarge", 8: "8xlarge"}
_SIZE = re.compile(r"([0-9]{1,7}(?:\.[0-9]{1,3})?) ?([MGT])i?B?", re.IGNORECASE)
_UNITS = {"M": 2**20, "G": 2**30, "T": 2**40}

Quantity = Annotated[int, Field(ge=0, lt=1_000_000)]
Name = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f]*$")]


class _Cpu(Payload):
    core_num: Maybe[Quantity] = None


class _Memory(Payload):
    size: Quantity
    unit: str


class _Cards(Payload):
    unit_num: Quantity = 0
    product_name: Name | None = None
    memory: Maybe[str] = None


class _Sizes(Payload):
    max_num: Maybe[Quantity] = None
    cpu: Maybe[_Cpu] = None
    memory: Maybe[_Memory] = None
    gpu: _Cards | None = None
    npu: _Cards | None = None


class _V2Flavor(Payload):
    flavor_id: Identifier
    flavor_type: Maybe[str] = None
    max_num: Maybe[Quantity] = None
    flavor_info: _Sizes


class _V1Spec(Payload):
    spec_id: int
    spec_code: Identifier
    core: Maybe[Quantity] = None
    memory: Maybe[str] = Field(None, alias="cpu")
    gpu_num: Quantity
    gpu_type: Name | None = None
    max_num: Maybe[Quantity] = None


def v2_spec_list(entries: Sequence[Any]) -> Feed:
    return _parse_flavors(entries, _V2Flavor, _v2_offer)


def v2_pool_spec_list(pool: str, card_name: str | None) -> Feed:
    """Return the specs of a dedicated pool.

    A pool with cards has a fixed set of flavours, which no call lists. A CPU pool has no flavours,
    so its one spec is sent without one.
    """
    cpu_offer = Offer(source_id="cpu", kinds=_TRAINING, queue=pool, accelerator=cards.CPU)
    if card_name is None:
        return Feed((replace(cpu_offer, detail={"flavor": ""}),))
    return Feed(
        tuple(
            with_cards(
                replace(cpu_offer, source_id=f"modelarts.pool.visual.{size}"), count, card_name
            )
            for count, size in _POOL_FLAVORS.items()
        )
    )


def v1_spec_list(entries: Sequence[Any], pool: str | None, card_name: str | None) -> Feed:
    spec_list = _parse_flavors(entries, _V1Spec, _v1_offer)
    card = cards.identify_card(card_name).name if card_name else None
    offers = (
        replace(each, queue=pool or "") for each in spec_list.offers if card in (None, each.card)
    )
    return replace(spec_list, offers=tuple(offers))


def _parse_flavors(
    entries: Sequence[Any], shape: type[Shape], offer_of: Callable[[Shape], Offer | None]
) -> Feed:
    offers, set_aside = [], []
    for number, entry in enumerate(entries, 1):
        flavor = read(shape, entry)
        if flavor and (offer := offer_of(flavor)):
            offers.append(offer)
        else:
            set_aside.append(f"flavour {number} of the list: it has no valid id or cards")
    return Feed(tuple(offers), tuple(set_aside))


def _v2_offer(flavor: _V2Flavor) -> Offer | None:
    sizes = flavor.flavor_info
    offer = Offer(
        source_id=flavor.flavor_id,
        kinds=_TRAINING | {Kind.NOTEBOOK},
        accelerator=cards.CPU,
        cpu=(sizes.cpu.core_num or None) if sizes.cpu else None,
        memory_bytes=parse_size(f"{sizes.memory.size}{sizes.memory.unit}")
        if sizes.memory
        else None,
        max_nodes=flavor.max_num or sizes.max_num or None,
    )
    for accelerator, installed in ((cards.GPU, sizes.gpu), (cards.NPU, sizes.npu)):
        if installed and installed.unit_num:
            offer = with_cards(offer, installed.unit_num, installed.product_name, installed.memory)
            return replace(offer, accelerator=accelerator)
    return offer if flavor.flavor_type in (None, "CPU") else None


def _v1_offer(spec: _V1Spec) -> Offer:
    offer = Offer(
        source_id=spec.spec_code,
        kinds=_TRAINING | {Kind.NOTEBOOK},
        accelerator=cards.CPU,
        cpu=spec.core or None,
        memory_bytes=parse_size(spec.memory),
        max_nodes=spec.max_num or None,
        detail={"spec_id": str(spec.spec_id)},
    )
    return with_cards(offer, spec.gpu_num, spec.gpu_type) if spec.gpu_num else offer


def with_cards(offer: Offer, count: int, name: str | None, memory: str | None = None) -> Offer:
    """Give the offer its cards. Without a readable `memory`, the card's name gives its size."""
    card = cards.identify_card(name or "")
    return replace(
        offer,
        accelerator=card.accelerator,
        card=card.name or None,
        cards=count,
        card_memory_bytes=parse_size(memory) or card.memory_bytes,
    )


def parse_size(text: str | None) -> int | None:
    """Parse a size, or return None. ModelArts writes GB where it means GiB, so units are binary."""
    size = _SIZE.fullmatch(text or "")
    return (int(float(size[1]) * _UNITS[size[2].upper()]) or None) if size else None
