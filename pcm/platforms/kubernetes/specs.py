"""Builds the spec list, from the nodes or from the sizes in the settings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pcm.domain import cards, quantities
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms.kubernetes.devices import card_for, plugin_for
from pcm.platforms.kubernetes.nodes import Node
from pcm.platforms.kubernetes.settings import KubernetesSettings, SpecSetting

MAX_CARDS_PER_NODE = 64
# Kubernetes puts taints with this prefix on a node that is cordoned or unhealthy. They are
# temporary and a job can wait, so the node's sizes stay on offer.
_TEMPORARY_TAINT_PREFIX = "node.kubernetes.io/"
_LABEL_PREFIX = "label:"


@dataclass(frozen=True)
class NodeTarget:
    """The resource and node labels by which a pod asks for an offer's cards.

    It is stored in `Offer.detail`.
    """

    resource: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    without: Sequence[str] = ()
    """Labels that the node must not have, because a node with one of them has some other card."""

    def detail(self) -> dict[str, str]:
        named = {"resource": self.resource, "without": " ".join(self.without)}
        labels = {_LABEL_PREFIX + key: value for key, value in self.labels.items()}
        return {key: value for key, value in named.items() if value} | labels

    @classmethod
    def from_offer(cls, offer: Offer) -> Self:
        detail = offer.detail
        labels = {
            key.removeprefix(_LABEL_PREFIX): value
            for key, value in detail.items()
            if key.startswith(_LABEL_PREFIX)
        }
        return cls(detail.get("resource"), labels, detail.get("without", "").split())


def configured_specs(settings: KubernetesSettings) -> Feed:
    return Feed(
        tuple(_configured_offer(name, spec, settings) for name, spec in settings.specs.items())
    )


def specs_from_nodes(nodes: Sequence[Node], settings: KubernetesSettings) -> Feed:
    """Return a size without cards, and one for each count of each card.

    Each size has the cores and memory of the largest node that offers it.
    """
    candidates: dict[str, list[Offer]] = defaultdict(list)
    set_aside = []
    for node in nodes:
        try:
            for offer in list(_node_offers(node, settings)):
                candidates[offer.source_id].append(offer)
        except ValueError as error:
            set_aside.append(f"node {node.metadata.name}: {error!s:.200}")
    offers = (offer for similar in candidates.values() for offer in _largest_offers(similar))
    ordered = sorted(offers, key=lambda offer: (offer.cards, offer.source_id))
    return Feed(tuple(ordered), tuple(set_aside))


def _configured_offer(name: str, spec: SpecSetting, settings: KubernetesSettings) -> Offer:
    offer = _cpu_offer(name, spec.cpu, spec.memory)
    if spec.resource:
        offer = _with_card(offer, spec.resource, spec.card or settings.cards.get(spec.resource))
    return replace(
        offer,
        cards=spec.cards,
        card_memory_bytes=spec.card_memory or offer.card_memory_bytes,
        price=spec.price,
        detail=NodeTarget(spec.resource, spec.node_selector).detail(),
    )


def _node_offers(node: Node, settings: KubernetesSettings) -> Iterator[Offer]:
    """Yield the offers that one node's taints allow. Raises `ValueError` for an invalid amount."""
    blocking_taints = {
        taint.key
        for taint in node.spec.taints
        if taint.effect != "PreferNoSchedule" and not taint.key.startswith(_TEMPORARY_TAINT_PREFIX)
    }.difference(settings.tolerations)
    amounts = node.status.allocatable
    cpu = quantities.parse_cores(amounts["cpu"]) if "cpu" in amounts else None
    memory = quantities.parse_bytes(amounts["memory"], bare=True) if "memory" in amounts else None
    cpu_offer = _cpu_offer("cpu", cpu, memory)
    if not blocking_taints:
        yield cpu_offer
    for resource, amount in amounts.items():
        if (resource in settings.cards or plugin_for(resource)) and blocking_taints <= {resource}:
            if not re.fullmatch(r"[0-9]{1,3}", amount) or int(amount) > MAX_CARDS_PER_NODE:
                raise ValueError(f"{amount} of {resource} is not 0 to {MAX_CARDS_PER_NODE} cards")
            offer = _card_offer(cpu_offer, resource, node.metadata.labels, settings)
            for count in range(1, int(amount) + 1):
                yield replace(offer, source_id=f"{offer.source_id}*{count}", cards=count)


def _card_offer(
    cpu_offer: Offer, resource: str, labels: Mapping[str, str], settings: KubernetesSettings
) -> Offer:
    """Return an offer for the node's card under this resource, with the labels that select it."""
    plugin = plugin_for(resource)
    keys = [key for key in (settings.card_label, plugin and plugin.card_label) if key]
    key = next((key for key in keys if labels.get(key)), None)
    name = labels[key] if key else None
    offer = _with_card(cpu_offer, resource, name or settings.cards.get(resource))
    selector = {key: labels[key]} if key else {}
    size_key = plugin.mebibytes_label if plugin and not offer.card_memory_bytes else None
    if size_key and re.fullmatch(r"[0-9]{1,8}", labels.get(size_key, "")):
        # Cards of one name can have different amounts of memory, so the selector includes the
        # memory label too.
        selector[size_key] = labels[size_key]
        offer = replace(offer, card_memory_bytes=int(labels[size_key]) * 2**20)
    return replace(
        offer,
        source_id=":".join([resource, *selector.values()]),
        detail=NodeTarget(resource, selector, without=() if key else keys).detail(),
    )


def _cpu_offer(source_id: str, cpu: float | None, memory_bytes: int | None) -> Offer:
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


def _largest_offers(similar: Sequence[Offer]) -> Iterator[Offer]:
    """Yield the offer with the most cores and, if it is another, the one with the most memory.

    They are not merged, because no node might have both that many cores and that much memory.
    """
    most_cores = max(similar, key=lambda offer: (offer.cpu or 0, offer.memory_bytes or 0))
    most_memory = max(similar, key=lambda offer: (offer.memory_bytes or 0, offer.cpu or 0))
    yield most_cores
    if most_memory.memory_bytes != most_cores.memory_bytes:
        yield replace(most_memory, source_id=f"{most_memory.source_id}+memory")
