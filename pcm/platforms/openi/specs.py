"""Builds the spec list. OpenI lists specs separately for each job type and compute source."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, ValidationError

from pcm.domain import cards, money
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import TextOrEmpty, read
from pcm.platforms.openi.payloads import CreationOptions, Id, Payload, SpecLists
from pcm.platforms.openi.tasks import JOB_TYPES

_Size = Annotated[Decimal, Field(ge=0, le=10**6)]


@dataclass(frozen=True)
class SpecGroup:
    """OpenI's reply for one job type on one compute source."""

    job_type: str
    compute_source: str
    creation_options: CreationOptions


class _Spec(Payload):
    id: Id
    acc_cards_num: Annotated[int, Field(ge=0)]
    acc_card_type: TextOrEmpty = ""
    cpu_cores: _Size | None = None
    mem_gi_b: _Size | None = None
    gpu_mem_gi_b: _Size | None = None
    share_mem_gi_b: _Size | None = None
    unit_price: Annotated[Decimal, Field(ge=0, le=money.MAX_AMOUNT)] | None = None
    # A spec stands for several queues, and its own `has_internet` describes only one of them. So
    # this field is read instead.
    internet: Annotated[bool | None, Field(alias="NetworkCapableQueuesExist")] = None


def read_spec_list(groups: Iterable[SpecGroup]) -> Feed:
    offers: dict[str, Offer] = {}
    set_aside = []
    for group in groups:
        where = f"{group.job_type} on {group.compute_source}"
        lists = read(SpecLists, group.creation_options.specs)
        if lists is None:
            raise Unreachable(f"OpenI could not list its specs for {where}")
        for position, entry in enumerate(lists.all, start=1):
            try:
                offer = _offer(_Spec.model_validate(entry), group, lists)
            except ValidationError as error:
                field = next(iter(error.errors()[0]["loc"]), "content")
                set_aside.append(f"{_label(entry, position)} for {where}: it has no valid {field}")
                continue
            first = offers.setdefault(offer.source_id, offer)
            if first.detail == offer.detail:
                offers[offer.source_id] = _merge_offers(first, offer)
    return Feed(tuple(offers.values()), tuple(set_aside))


def read_footprint(task: object) -> Footprint | None:
    """Return the size that a job ran on, from the copy of the spec in its record, or None."""
    entry = task.get("spec") if isinstance(task, dict) else None
    if (spec := read(_Spec, entry)) is None:
        return None
    return Footprint(
        source_id=str(spec.id),
        card=spec.acc_card_type.strip() or None,
        cards=spec.acc_cards_num,
        cpu=float(spec.cpu_cores) if spec.cpu_cores else None,
        memory_bytes=_bytes(spec.mem_gi_b),
        card_memory_bytes=_bytes(spec.gpu_mem_gi_b),
        shared_memory_bytes=_bytes(spec.share_mem_gi_b),
    )


def _offer(spec: _Spec, group: SpecGroup, lists: SpecLists) -> Offer:
    has_card_name = spec.acc_cards_num and spec.acc_card_type.strip()
    card = cards.identify_card(spec.acc_card_type) if has_card_name else None
    internet = spec.internet
    if internet is None and lists.has_internet:
        internet = any(
            isinstance(each, dict) and each.get("id") == spec.id for each in lists.has_internet
        )
    nodes = group.creation_options.allowed_worker_num if group.job_type == "TRAIN" else [1]
    return Offer(
        source_id=str(spec.id),
        kinds=frozenset(kind for kind, name in JOB_TYPES.items() if name == group.job_type),
        accelerator=group.compute_source if spec.acc_cards_num else cards.CPU,
        card=card.name if card else None,
        cards=spec.acc_cards_num,
        cpu=float(spec.cpu_cores) if spec.cpu_cores else None,
        memory_bytes=_bytes(spec.mem_gi_b),
        card_memory_bytes=(_bytes(spec.gpu_mem_gi_b) or card.memory_bytes) if card else None,
        shared_memory_bytes=_bytes(spec.share_mem_gi_b),
        internet=internet,
        max_nodes=max(nodes, default=None),
        price=spec.unit_price,
        detail={"compute_source": group.compute_source},
    )


def _merge_offers(first: Offer, other: Offer) -> Offer:
    """Merge the offers of one spec for two job types. If either lacks internet, the result does."""
    internet = False if other.internet is False else first.internet
    return replace(first, kinds=first.kinds | other.kinds, internet=internet)


def _bytes(gibibytes: Decimal | None) -> int | None:
    """Convert GiB to bytes. OpenI gives 0 for a size that nobody entered, so 0 becomes None."""
    return int(gibibytes * cards.GIB) if gibibytes else None


def _label(entry: Any, position: int) -> str:
    number = isinstance(entry, dict) and entry.get("id")
    return f"spec {number!r:.60}" if number else f"entry {position}"
