"""Sizes on offer, from the nodes or from the configuration."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pcm.domain import cards, quantities
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms.kubernetes.devices import card_for, plugin_for
from pcm.platforms.kubernetes.objects import Node
from pcm.platforms.kubernetes.settings import KubernetesSettings, SpecSetting

MAX_CARDS_PER_NODE = 64
# Kubernetes' own taints, for a node that is cordoned or unwell. They pass, and a job can wait.
_PASSING_TAINTS = "node.kubernetes.io/"
_LABEL = "label:"


@dataclass(frozen=True)
class Target:
    """How a pod asks for an offer's cards. It travels in `Offer.detail`."""

    resource: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    without: Sequence[str] = ()
    """Labels that the node must lack, since nodes that have one hold some other card."""

    def detail(self) -> dict[str, str]:
        named = {"resource": self.resource, "without": " ".join(self.without)}
        labels = {_LABEL + key: value for key, value in self.labels.items()}
        return {key: value for key, value in named.items() if value} | labels

    @classmethod
    def of(cls, offer: Offer) -> Self:
        detail = offer.detail
        labels = {k.removeprefix(_LABEL): v for k, v in detail.items() if k.startswith(_LABEL)}
        return cls(detail.get("resource"), labels, detail.get("without", "").split())


def configured_feed(settings: KubernetesSettings) -> Feed:
    return Feed(tuple(_configured(name, spec, settings) for name, spec in settings.specs.items()))


def node_feed(nodes: Sequence[Node], settings: KubernetesSettings) -> Feed:
    """A size with no cards and one for each count of each card, as large as some node is."""
    candidates: dict[str, list[Offer]] = defaultdict(list)
    set_aside = []
    for node in nodes:
        try:
            for offer in list(_offers_of(node, settings)):
                candidates[offer.source_id].append(offer)
        except ValueError as error:
            set_aside.append(f"node {node.metadata.name}: {error!s:.200}")
    offers = (offer for alike in candidates.values() for offer in _largest(alike))
    ordered = sorted(offers, key=lambda offer: (offer.cards, offer.source_id))
    return Feed(tuple(ordered), tuple(set_aside))


def _configured(name: str, spec: SpecSetting, settings: KubernetesSettings) -> Offer:
    offer = _plain(name, spec.cpu, spec.memory)
    if spec.resource:
        offer = _with_card(offer, spec.resource, spec.card or settings.cards.get(spec.resource))
    return replace(
        offer,
        cards=spec.cards,
        card_memory_bytes=spec.card_memory or offer.card_memory_bytes,
        price=spec.price,
        detail=Target(spec.resource, spec.node_selector).detail(),
    )


def _offers_of(node: Node, settings: KubernetesSettings) -> Iterator[Offer]:
    barriers = {
        taint.key
        for taint in node.spec.taints
        if taint.effect != "PreferNoSchedule" and not taint.key.startswith(_PASSING_TAINTS)
    }.difference(settings.tolerations)
    amounts = node.status.allocatable
    cpu = quantities.parse_cores(amounts["cpu"]) if "cpu" in amounts else None
    memory = quantities.parse_bytes(amounts["memory"], bare=True) if "memory" in amounts else None
    plain = _plain("cpu", cpu, memory)
    if not barriers:
        yield plain
    for resource, amount in amounts.items():
        if (resource in settings.cards or plugin_for(resource)) and barriers <= {resource}:
            if not re.fullmatch(r"[0-9]{1,3}", amount) or int(amount) > MAX_CARDS_PER_NODE:
                raise ValueError(f"{amount} of {resource} is not 0 to {MAX_CARDS_PER_NODE} cards")
            offer = _on_node(plain, resource, node.metadata.labels, settings)
            for count in range(1, int(amount) + 1):
                yield replace(offer, source_id=f"{offer.source_id}*{count}", cards=count)


def _on_node(
    plain: Offer, resource: str, labels: Mapping[str, str], settings: KubernetesSettings
) -> Offer:
    plugin = plugin_for(resource)
    keys = [key for key in (settings.card_label, plugin and plugin.card_label) if key]
    key = next((key for key in keys if labels.get(key)), None)
    name = labels[key] if key else None
    offer = _with_card(plain, resource, name or settings.cards.get(resource))
    selector = {key: labels[key]} if key else {}
    size_key = plugin.mebibytes_label if plugin and not offer.card_memory_bytes else None
    if size_key and re.fullmatch(r"[0-9]{1,8}", labels.get(size_key, "")):
        # One name can cover several sizes, so the size too must choose the node.
        selector[size_key] = labels[size_key]
        offer = replace(offer, card_memory_bytes=int(labels[size_key]) * 2**20)
    return replace(
        offer,
        source_id=":".join([resource, *selector.values()]),
        detail=Target(resource, selector, without=() if key else keys).detail(),
    )


def _plain(source_id: str, cpu: float | None, memory_bytes: int | None) -> Offer:
    return Offer(
        source_id=source_id,
        kinds=frozenset(BATCH_KINDS),
        accelerator=cards.CPU,
        cpu=cpu,
        memory_bytes=memory_bytes,
        max_nodes=1,
    )


def _with_card(offer: Offer, resource: str, name: str | None) -> Offer:
    plugin, card = plugin_for(resource), card_for(resource, name)
    return replace(
        offer,
        accelerator=plugin.accelerator if plugin else card.accelerator if card else None,
        card=card.name if card else None,
        card_memory_bytes=card.memory_bytes if card else None,
    )


def _largest(alike: Sequence[Offer]) -> Iterator[Offer]:
    """One node's cores with another's memory would be a size that never finds a node."""
    most_cores = max(alike, key=lambda offer: (offer.cpu or 0, offer.memory_bytes or 0))
    most_memory = max(alike, key=lambda offer: (offer.memory_bytes or 0, offer.cpu or 0))
    yield most_cores
    if most_memory.memory_bytes != most_cores.memory_bytes:
        yield replace(most_memory, source_id=f"{most_memory.source_id}+memory")
