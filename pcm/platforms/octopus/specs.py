"""Reads resource specs as offers."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from pcm.domain import cards, money, quantities
from pcm.domain.catalogue.offers import Feed, Offer, OfferKey
from pcm.platforms.octopus.families import FAMILIES, Family
from pcm.platforms.octopus.payloads import Id, Payload
from pcm.platforms.octopus.resources import Device, device_for

T = TypeVar("T")

_parse_bytes = partial(quantities.parse_bytes, bare=True)


class _Spec(Payload):
    id: Id
    name: str | None = None
    price: Annotated[Decimal, Field(ge=0, le=money.MAX_AMOUNT)] | None = None
    resource_quantity: dict[str, Any] | None = None


Lists = Mapping[str, Sequence[Any]]
"""One pool's specs, under Octopus's names for its lists."""


def read_feed(pools: Mapping[str, Lists], overrides: Mapping[str, str]) -> Feed:
    offers: dict[OfferKey, Offer] = {}
    set_aside = []
    for pool, family, position, entry in _entries(pools):
        try:
            offer = _offer(entry, pool, family, overrides)
            first = offers.setdefault(offer.key, offer)
            if replace(offer, kinds=first.kinds) != first:
                raise ValueError("another spec has the same id")
            offers[offer.key] = replace(first, kinds=first.kinds | offer.kinds)
        except ValueError as error:
            label = isinstance(entry, dict) and entry.get("id")
            which = f"spec {label!r:.60}" if label else f"entry {position}"
            set_aside.append(f"{which} of pool {pool}: {error!s:.200}")
    return Feed(tuple(offers.values()), tuple(dict.fromkeys(set_aside)))


def _entries(pools: Mapping[str, Lists]) -> Iterator[tuple[str, Family, int, Any]]:
    for pool, lists in pools.items():
        for family in FAMILIES:
            for position, entry in enumerate(lists.get(family.spec_list, ()), start=1):
                yield pool, family, position, entry


def _offer(entry: Any, pool: str, family: Family, overrides: Mapping[str, str]) -> Offer:
    try:
        spec = _Spec.model_validate(entry)
    except ValidationError as error:
        where = next(iter(error.errors()[0]["loc"]), "content")
        raise ValueError(f"it has no valid {where}") from None
    amounts = spec.resource_quantity or {}
    device, count = _cards(amounts, overrides)
    return Offer(
        source_id=spec.id,
        kinds=frozenset(family.kinds),
        queue=pool,
        accelerator=device.accelerator,
        card=device.card,
        cards=count,
        cpu=_quantity(amounts, "cpu", quantities.parse_cores),
        memory_bytes=_quantity(amounts, "memory", _parse_bytes),
        card_memory_bytes=device.memory_bytes,
        shared_memory_bytes=_quantity(amounts, "shm", _parse_bytes),
        price=spec.price,
        detail={"name": spec.name} if spec.name else {},
    )


def _cards(amounts: Mapping[str, Any], overrides: Mapping[str, str]) -> tuple[Device, int]:
    devices = {key: device for key in amounts if (device := device_for(key, overrides))}
    known = {key: each for key, each in devices.items() if each.accelerator or key in overrides}
    # Beside a card that is known, an unknown key is taken to count something else.
    for candidates in (known, devices):
        counts = {key: count for key in candidates if (count := _count(key, amounts[key]))}
        if len(counts) > 1:
            raise ValueError(f"it has several kinds of card ({', '.join(map(repr, counts))})")
        for key, count in counts.items():
            return devices[key], count
    return Device(cards.CPU), 0


def _count(key: str, amount: object) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", str(amount).strip()):
        raise ValueError(f"{key!r}: {amount!r} is not a whole number of cards")
    return int(str(amount))


def _quantity(amounts: Mapping[str, Any], key: str, parse: Callable[[str], T]) -> T | None:
    amount = amounts.get(key)
    if amount is None or not str(amount).strip():
        return None
    try:
        return parse(str(amount))
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
