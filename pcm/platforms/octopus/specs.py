"""Builds the spec list from each pool's resource specs."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from pcm.domain import cards, money, quantities
from pcm.domain.catalogue.offers import Feed, Offer, OfferKey
from pcm.platforms.octopus.devices import Device, device_for
from pcm.platforms.octopus.job_types import JOB_TYPES, JobType
from pcm.platforms.octopus.payloads import Id, Payload

T = TypeVar("T")

_parse_bytes = partial(quantities.parse_bytes, bare=True)


class _Spec(Payload):
    id: Id
    name: str | None = None
    price: Annotated[Decimal, Field(ge=0, le=money.MAX_AMOUNT)] | None = None
    resource_quantity: dict[str, Any] | None = None


SpecLists = Mapping[str, Sequence[Any]]
"""One pool's specs, under Octopus's names for its lists."""


def read_spec_list(pools: Mapping[str, SpecLists], overrides: Mapping[str, str]) -> Feed:
    offers: dict[OfferKey, Offer] = {}
    set_aside = []
    for pool, job_type, position, entry in _entries(pools):
        try:
            offer = _offer(entry, pool, job_type, overrides)
            first = offers.setdefault(offer.key, offer)
            if replace(offer, kinds=first.kinds) != first:
                raise ValueError("another spec has the same id")
            offers[offer.key] = replace(first, kinds=first.kinds | offer.kinds)
        except ValueError as error:
            label = isinstance(entry, dict) and entry.get("id")
            which = f"spec {label!r:.60}" if label else f"entry {position}"
            set_aside.append(f"{which} of pool {pool}: {error!s:.200}")
    return Feed(tuple(offers.values()), tuple(dict.fromkeys(set_aside)))


def _entries(pools: Mapping[str, SpecLists]) -> Iterator[tuple[str, JobType, int, Any]]:
    for pool, lists in pools.items():
        for job_type in JOB_TYPES:
            for position, entry in enumerate(lists.get(job_type.spec_list_name, ()), start=1):
                yield pool, job_type, position, entry


def _offer(entry: Any, pool: str, job_type: JobType, overrides: Mapping[str, str]) -> Offer:
    try:
        spec = _Spec.model_validate(entry)
    except ValidationError as error:
        field = next(iter(error.errors()[0]["loc"]), "content")
        raise ValueError(f"it has no valid {field}") from None
    amounts = spec.resource_quantity or {}
    device, count = _device_and_count(amounts, overrides)
    return Offer(
        source_id=spec.id,
        kinds=frozenset(job_type.kinds),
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


def _device_and_count(
    amounts: Mapping[str, Any], overrides: Mapping[str, str]
) -> tuple[Device, int]:
    """Return a spec's kind of card and how many it has. Raises `ValueError` for several kinds."""
    devices = {key: device for key in amounts if (device := device_for(key, overrides))}
    known = {key: each for key, each in devices.items() if each.accelerator or key in overrides}
    # Known cards are tried first. If the spec has one, any unknown key is taken to count something
    # else.
    for candidates in (known, devices):
        counts = {key: count for key in candidates if (count := _card_count(key, amounts[key]))}
        if len(counts) > 1:
            raise ValueError(f"it has several kinds of card ({', '.join(map(repr, counts))})")
        for key, count in counts.items():
            return devices[key], count
    return Device(cards.CPU), 0


def _card_count(key: str, amount: object) -> int:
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
