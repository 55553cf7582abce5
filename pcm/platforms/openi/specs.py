"""Reads specs as offers. OpenI lists them apart for each type of job and compute source."""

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
from pcm.platforms.openi.payloads import Id, Payload, SpecLists, Terms
from pcm.platforms.openi.tasks import JOB_TYPES

_Size = Annotated[Decimal, Field(ge=0, le=10**6)]


@dataclass(frozen=True)
class Section:
    job_type: str
    compute_source: str
    terms: Terms


class _Spec(Payload):
    id: Id
    acc_cards_num: Annotated[int, Field(ge=0)]
    acc_card_type: TextOrEmpty = ""
    cpu_cores: _Size | None = None
    mem_gi_b: _Size | None = None
    gpu_mem_gi_b: _Size | None = None
    share_mem_gi_b: _Size | None = None
    unit_price: Annotated[Decimal, Field(ge=0, le=money.MAX_AMOUNT)] | None = None
    # The spec's `has_internet` speaks for only one of the queues that it stands for.
    internet: Annotated[bool | None, Field(alias="NetworkCapableQueuesExist")] = None


def read_feed(sections: Iterable[Section]) -> Feed:
    offers: dict[str, Offer] = {}
    set_aside = []
    for section in sections:
        where = f"{section.job_type} on {section.compute_source}"
        lists = read(SpecLists, section.terms.specs)
        if lists is None:
            raise Unreachable(f"OpenI could not list its specs for {where}")
        for position, entry in enumerate(lists.all, start=1):
            try:
                offer = _offer(_Spec.model_validate(entry), section, lists)
            except ValidationError as error:
                field = next(iter(error.errors()[0]["loc"]), "content")
                set_aside.append(f"{_label(entry, position)} for {where}: it has no valid {field}")
                continue
            first = offers.setdefault(offer.source_id, offer)
            if first.detail == offer.detail:
                offers[offer.source_id] = _joined(first, offer)
    return Feed(tuple(offers.values()), tuple(set_aside))


def read_footprint(task: object) -> Footprint | None:
    """A task keeps a copy of its spec as it was then."""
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


def _offer(spec: _Spec, section: Section, lists: SpecLists) -> Offer:
    named = spec.acc_cards_num and spec.acc_card_type.strip()
    card = cards.identify_card(spec.acc_card_type) if named else None
    internet = spec.internet
    if internet is None and lists.has_internet:
        internet = any(isinstance(e, dict) and e.get("id") == spec.id for e in lists.has_internet)
    nodes = section.terms.allowed_worker_num if section.job_type == "TRAIN" else [1]
    return Offer(
        source_id=str(spec.id),
        kinds=frozenset(kind for kind, name in JOB_TYPES.items() if name == section.job_type),
        accelerator=section.compute_source if spec.acc_cards_num else cards.CPU,
        card=card.name if card else None,
        cards=spec.acc_cards_num,
        cpu=float(spec.cpu_cores) if spec.cpu_cores else None,
        memory_bytes=_bytes(spec.mem_gi_b),
        card_memory_bytes=(_bytes(spec.gpu_mem_gi_b) or card.memory_bytes) if card else None,
        shared_memory_bytes=_bytes(spec.share_mem_gi_b),
        internet=internet,
        max_nodes=max(nodes, default=None),
        price=spec.unit_price,
        detail={"compute_source": section.compute_source},
    )


def _joined(first: Offer, other: Offer) -> Offer:
    """One spec that serves two types of job. It promises the internet only if both have it."""
    internet = False if other.internet is False else first.internet
    return replace(first, kinds=first.kinds | other.kinds, internet=internet)


def _bytes(gibibytes: Decimal | None) -> int | None:
    """Zero is a size that nobody entered."""
    return int(gibibytes * cards.GIB) if gibibytes else None


def _label(entry: Any, position: int) -> str:
    number = isinstance(entry, dict) and entry.get("id")
    return f"spec {number!r:.60}" if number else f"entry {position}"
