"""The catalogue's records: specs, and the queues that group them."""

import math
import re
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain import money
from pcm.domain.cards import identify_card
from pcm.domain.catalogue.offers import Offer
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    EMPTY_AS_NULL,
    Form,
    Key,
)
from pcm.domain.quantities import (
    MAX_BYTES,
    describe_bytes,
    format_duration,
    parse_formatted_duration,
)

_BYTE_FIELDS = ("memory_bytes", "card_memory_bytes", "shared_memory_bytes")
SIZE_FIELDS = ("accelerator", "card", "cards", "cpu", *_BYTE_FIELDS)

_MAX_NAME_LENGTH = 255
# This is more than the 2**32 minutes that Slurm can express, and fits the column.
_LONGEST_LIMIT = timedelta(days=10_000 * 365)

_CORES = Form(float, lambda cores: int(cores) if cores and cores % 1 == 0 else cores)
_DURATION = Form(str, format_duration, parse_formatted_duration)


class Shelf(StrEnum):
    """Whether jobs may be placed on a spec. Only specs that are on the shelf are used."""

    UNVERIFIED = "unverified"
    """The spec is new or has changed size, and is waiting for an operator to look at it."""
    ON = "on_shelf"
    OFF = "off_shelf"


@dataclass(frozen=True, kw_only=True)
class Spec(Offer, JsonRecord):
    """An offer that is stored in the catalogue, with the operator's decisions about it.

    Jobs are placed on it while it is on the shelf and available.
    """

    id: int
    platform: str
    status: Shelf
    available: bool = True
    """Whether the platform still offers it."""
    unit_price: Decimal | None = None
    """The price for one node and one hour, in the installation's unit.

    None means that the price is unknown, not that the spec is free.
    """
    priced_by_operator: bool = False
    """Whether an operator set `unit_price`. A sync then leaves the price alone."""
    synced: bool = True
    """Whether the spec comes from the platform's spec list. A sync withdraws only such specs."""

    @property
    def hardware(self) -> dict[str, Any]:
        """The values of `SIZE_FIELDS` by name, as this release would store them.

        An earlier release may have stored the card under a longer name, such as `A6000_48G`, and
        without the family and the memory that the name gives.
        """
        values = {name: getattr(self, name) for name in SIZE_FIELDS}
        if self.card:
            card = identify_card(self.card)
            values["accelerator"] = self.accelerator or card.accelerator
            if card.name != self.card:
                values["card"] = card.name
                values["card_memory_bytes"] = self.card_memory_bytes or card.memory_bytes
        return values

    @property
    def size(self) -> tuple[object, ...]:
        """The values of `hardware`, for comparing two specs."""
        return tuple(self.hardware.values())

    @property
    def queue_key(self) -> str:
        """Identifies the spec's queue among all platforms'. No platform's name has a slash.

        A spec with neither a centre nor a queue counts as a queue of its own.
        """
        if self.centre or self.queue:
            return f"{self.platform}/{self.centre}/{self.queue}"
        return f"{self.platform}/{self.source_id}"

    def describe(self) -> str:
        """Return text such as `1 x A100, 8 CPU, 64Gi`."""
        parts = [
            f"{self.cards} x {self.card or self.accelerator or 'card'}" if self.cards else None,
            None if self.cpu is None else f"{self.cpu:g} CPU",
            None if self.memory_bytes is None else describe_bytes(self.memory_bytes),
        ]
        return ", ".join(filter(None, parts)) or self.source_id

    def given(self, allocation: "Allocation | None") -> "Spec":
        """Return the spec with the cores and memory that one job gets, if those are known."""
        if allocation is None:
            return self
        return replace(self, cpu=allocation.cpu, memory_bytes=allocation.memory_bytes)

    def allocation(self, cpu: float | None, memory_bytes: int | None) -> "Allocation":
        """Return what a job that asks for these cores and this memory gets on each node."""
        if self.default_cpu is None:
            return Allocation(self.cpu, self.memory_bytes)
        cpu = cpu or self.default_cpu
        if self.cpu_step:
            cpu = math.ceil(cpu / self.cpu_step) * self.cpu_step
        by_cores = round(cpu * (self.default_memory_per_cpu_bytes or 0))
        return Allocation(cpu, memory_bytes or by_cores or self.default_memory_bytes)

    _json_keys = (
        "id",
        "platform",
        Key("centre", form=EMPTY_AS_NULL, description="The computing centre, if there is one."),
        Key("queue", form=EMPTY_AS_NULL, description="The queue, pool or partition, if any."),
        "source_id",
        "kinds",
        "accelerator",
        "card",
        "cards",
        Key("cpu", form=_CORES),
        *_BYTE_FIELDS,
        "internet",
        "max_nodes",
        Key("max_runtime", form=_DURATION),
        Key("default_cpu", form=_CORES),
        "default_memory_bytes",
        "unit_price",
        "status",
        "available",
        "detail",
        "priced_by_operator",
        "synced",
        "cpu_step",
        "default_memory_per_cpu_bytes",
        Key("platform_price", "price"),
    )

    def facts(self) -> dict[str, Any]:
        """Return every value that can change, as the audit trail records it."""
        return {name: value for name, value in self.to_json().items() if name != "id"}


@dataclass(frozen=True)
class Allocation(JsonRecord):
    """The cores and memory that are set aside for one job on each node. None means unknown.

    Some platforms give a job its whole spec. Slurm and Kubernetes give it what it asks for.
    """

    cpu: float | None
    memory_bytes: int | None

    _json_keys = (Key("cpu", form=_CORES),)


UNKNOWN_SPEC = Spec(id=0, platform="", source_id="unknown", kinds=frozenset(), status=Shelf.OFF)
"""Stands in for an attempt's spec if the real one is not known. The time is then unpriced."""


@dataclass(frozen=True)
class Queue(JsonRecord):
    """The specs of one platform that share a centre, a queue, an accelerator and a card.

    A name that the platform does not have is an empty string.
    """

    id: int
    platform: str
    centre: str
    queue: str
    accelerator: str
    card: str
    specs: int
    """How many specs the queue has."""
    available: int
    """How many of them the platform still offers."""
    on_shelf: int
    """How many of its available specs are on the shelf."""

    _json_keys = (
        "id",
        "platform",
        *(Key(name, form=EMPTY_AS_NULL) for name in ("centre", "queue", "accelerator", "card")),
    )


def why_unstorable(offer: Offer, price_factor: Decimal = Decimal(1)) -> str | None:
    """Return why the offer cannot be stored in the catalogue, or None if it can."""
    price = offer.price
    if price is not None and not (
        price.is_finite() and price >= 0 and max(price, price * price_factor) <= money.MAX_AMOUNT
    ):
        return f"its price of {price} makes no sense"
    if not 0 <= offer.cards <= 1_000_000:
        return f"its count of {offer.cards} cards makes no sense"
    if offer.max_runtime is not None and not timedelta(0) < offer.max_runtime <= _LONGEST_LIMIT:
        return f"its time limit of {offer.max_runtime} makes no sense"
    defaults = ("default_cpu", "default_memory_bytes", "default_memory_per_cpu_bytes", "cpu_step")
    for size in (getattr(offer, name) for name in ("cpu", "max_nodes", *defaults, *_BYTE_FIELDS)):
        if size is not None and not 0 <= size <= MAX_BYTES:
            return f"its size of {size} makes no sense"
    if not all(isinstance(each, str) for pair in offer.detail.items() for each in pair):
        return "its detail contains something other than text"
    names = (*offer.key, offer.accelerator or "", offer.card or "")
    # Storing such a name would change it, and the next sync would not recognise the spec.
    if re.search(r"[\x00\ud800-\udfff]", "".join(names)):
        return "one of its names contains NUL or invalid Unicode"
    if max(map(len, names)) > _MAX_NAME_LENGTH:
        return f"one of its names is longer than {_MAX_NAME_LENGTH} characters"
    return None
