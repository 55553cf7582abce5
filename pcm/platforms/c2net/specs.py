"""Builds the spec list, with one offer for each centre and pool that has a resource spec."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, ValidationError

from pcm.domain import cards, quantities
from pcm.domain.catalogue.offers import Feed, Offer, OfferKey
from pcm.domain.kinds import Kind
from pcm.platforms.lenient import Identifier, Many, Maybe, Record

_INTERNET = {"1": True, "2": False}


class SpecsReply(Record):
    resource_specs: Many[Any]


class _Size(Record):
    acc_device_kind: str
    acc_device_model: str | None = None
    acc_device_num: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    acc_device_memory: str | None = None
    cpu_core_num: Annotated[int, Field(ge=0, le=quantities.MAX_CORES)] = 0
    memory_size: str | None = None


class _Pool(Record):
    id: Identifier
    is_net_access: Maybe[str] = None


class _Centre(Record):
    id: Identifier
    pools: Many[_Pool] = Field([], alias="resourceSpec")


class _Spec(Record):
    id: Identifier
    name: Maybe[str] = None
    spec_info: _Size
    centers: Many[_Centre] = Field(default_factory=list)


def read_spec_list(entries: Sequence[Any]) -> Feed:
    offers: dict[OfferKey, Offer] = {}
    set_aside = []
    for position, entry in enumerate(entries, start=1):
        label = isinstance(entry, dict) and entry.get("id")
        subject = f"spec {label!r:.60}" if label else f"entry {position}"
        try:
            found = {offer.key: offer for offer in _offers(_Spec.model_validate(entry))}
            if any(offers.get(key, offer) != offer for key, offer in found.items()):
                raise ValueError("another spec has the same id")
            offers |= found
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"])) or "content"
            set_aside.append(f"{subject}: it has no valid {field}")
        except ValueError as error:
            set_aside.append(f"{subject}: {error!s:.200}")
    return Feed(tuple(offers.values()), tuple(set_aside))


def _offers(spec: _Spec) -> Iterator[Offer]:
    offer = _base_offer(spec)
    for centre in spec.centers:
        if not centre.pools:
            yield replace(offer, centre=centre.id)
        for pool in centre.pools:
            internet = _INTERNET.get(pool.is_net_access or "")
            yield replace(offer, centre=centre.id, queue=pool.id, internet=internet)


def _base_offer(spec: _Spec) -> Offer:
    """Return an offer with the spec's size, but with no centre or pool yet."""
    size = spec.spec_info
    _, _, kind = size.acc_device_kind.partition("/")
    if not kind:
        raise ValueError(f"{size.acc_device_kind!r} is not a device kind such as nvidia.com/gpu")
    cpu_offer = Offer(
        source_id=spec.id,
        kinds=frozenset(Kind),
        accelerator=cards.CPU,
        cpu=size.cpu_core_num or None,
        memory_bytes=_bytes(size.memory_size),
        detail={"name": spec.name} if spec.name else {},
    )
    accelerator = cards.identify_accelerator(kind)
    if accelerator == cards.CPU or not size.acc_device_num:
        return cpu_offer
    card = cards.identify_card(size.acc_device_model or "")
    # C2Net writes 40G for a card that has 40 GiB. It is read as GiB, so that a job which asks for
    # an A100-40G fits the card.
    card_memory = re.sub(r"(?<=[0-9])G$", "Gi", size.acc_device_memory or "")
    return replace(
        cpu_offer,
        accelerator=accelerator,
        card=card.name or None,
        cards=size.acc_device_num,
        card_memory_bytes=_bytes(card_memory) or card.memory_bytes,
    )


def _bytes(text: str | None) -> int | None:
    return None if text in (None, "", "0") else quantities.parse_bytes(text or "") or None
