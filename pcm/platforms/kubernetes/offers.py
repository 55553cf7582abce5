"""Describes one size as an offer: its card, and how a pod asks for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pcm.domain import cards
from pcm.domain.catalogue.offers import Offer
from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms.kubernetes import shares
from pcm.platforms.kubernetes.devices import card_for, plugin_for
from pcm.platforms.kubernetes.nodes import Node
from pcm.platforms.kubernetes.settings import KubernetesSettings, SpecSetting

DEFAULT_CPU = 1
DEFAULT_MEMORY_BYTES = 2**30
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


def configured_offer(name: str, spec: SpecSetting, settings: KubernetesSettings) -> Offer:
    offer = offer_without_cards(name, spec.cpu, spec.memory)
    if spec.resource:
        offer = _with_card(offer, spec.resource, spec.card or settings.cards.get(spec.resource))
    return replace(
        offer,
        cards=spec.cards,
        card_memory_bytes=spec.card_memory or offer.card_memory_bytes,
        price=spec.price,
        max_nodes=spec.max_nodes,
        detail=NodeTarget(spec.resource, spec.node_selector).detail(),
    )


def card_offer(cpu_offer: Offer, resource: str, node: Node, settings: KubernetesSettings) -> Offer:
    """Return an offer for the node's card under this resource, with the labels that select it."""
    plugin, labels = plugin_for(resource), node.metadata.labels
    keys = [key for key in (settings.card_label, plugin and plugin.card_label) if key]
    key = next((key for key in keys if labels.get(key)), None)
    selector = {key: labels[key]} if key else {}
    name = labels[key] if key else settings.cards.get(resource)
    share = None
    if plugin or resource not in settings.cards:
        share = shares.share_on_node(resource, labels, node.status.allocatable, selector)
    if share:
        name, selector = share.name, share.labels
    offer = _with_card(cpu_offer, resource, name)
    # An autoscaler knows a pool's own labels, but not those that a plug-in adds to a running node.
    only_site_label = settings.autoscaling and key is not None and key == settings.card_label
    size_key = plugin.mebibytes_label if plugin and not offer.card_memory_bytes else None
    if size_key and not only_site_label and re.fullmatch(r"[0-9]{1,8}", labels.get(size_key, "")):
        # Cards of one name can have different amounts of memory, so the selector includes the
        # memory label too.
        selector[size_key] = labels[size_key]
        offer = replace(offer, card_memory_bytes=int(labels[size_key]) * 2**20)
    without = [*([] if key else keys), *([] if share else shares.labels_to_avoid(labels))]
    return replace(
        offer,
        accelerator=cards.GPU if share else offer.accelerator,
        source_id=":".join([resource, *selector.values()]),
        detail=NodeTarget(resource, selector, without).detail(),
    )


def offer_without_cards(source_id: str, cpu: float | None, memory_bytes: int | None) -> Offer:
    return Offer(
        source_id=source_id,
        kinds=frozenset(BATCH_KINDS),
        accelerator=cards.CPU,
        cpu=cpu,
        memory_bytes=memory_bytes,
        default_cpu=min(DEFAULT_CPU, cpu or DEFAULT_CPU),
        default_memory_bytes=min(DEFAULT_MEMORY_BYTES, memory_bytes or DEFAULT_MEMORY_BYTES),
    )


def _with_card(offer: Offer, resource: str, name: str | None) -> Offer:
    if shares.has_own_resource(resource) and (not name or cards.known_card(name)):
        # Under a whole card's name, a share would be given to jobs that ask for a whole card.
        share = cards.identify_card(shares.share_name(resource, name))
        return replace(offer, accelerator=cards.GPU, card=share.name)
    plugin, card = plugin_for(resource), card_for(resource, name)
    return replace(
        offer,
        accelerator=plugin.accelerator if plugin else card.accelerator if card else None,
        card=card.name if card else None,
        card_memory_bytes=card.memory_bytes if card else None,
    )
