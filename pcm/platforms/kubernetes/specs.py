"""Builds the spec list, from the nodes or from the sizes in the settings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pcm.domain import cards, quantities
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.platforms.kubernetes import shares
from pcm.platforms.kubernetes.devices import plugin_for
from pcm.platforms.kubernetes.nodes import Node
from pcm.platforms.kubernetes.offers import (
    card_offer,
    configured_offer,
    offer_without_cards,
)
from pcm.platforms.kubernetes.settings import KubernetesSettings

MAX_CARDS_PER_NODE = 64
_USUAL_PODS_PER_NODE = 110


def configured_specs(settings: KubernetesSettings) -> Feed:
    return Feed(
        tuple(configured_offer(name, spec, settings) for name, spec in settings.specs.items())
    )


def specs_from_nodes(nodes: Sequence[Node], settings: KubernetesSettings) -> Feed:
    """Return a size without cards, and one for each count of each card.

    Each size has the cores and memory of the largest node that offers it.
    """
    usable: dict[str, list[Offer]] = defaultdict(list)
    tainted: list[_Supply] = []
    set_aside: list[str] = []
    dormant = {""} if settings.autoscaling else set()
    for node in nodes:
        try:
            supplies = list(_supplies(node, settings))
        except ValueError as error:
            set_aside.append(f"node {node.metadata.name}: {error!s:.200}")
            continue
        for supply in supplies:
            if supply.taints:
                tainted.append(supply)
                continue
            for offer in supply.offers():
                usable[offer.source_id].append(offer)
            if supply.may_grow:
                dormant.add(supply.id_prefix)
    offers = (offer for similar in usable.values() for offer in _largest_offers(similar))
    if settings.autoscaling:
        offers = (replace(offer, max_nodes=None) for offer in offers)
    ordered = sorted(offers, key=lambda offer: (offer.cards, offer.source_id))
    missed = [each for each in tainted if any(o.source_id not in usable for o in each.offers())]
    return Feed(tuple(ordered), (*set_aside, *_taint_notes(missed)), tuple(sorted(dormant)))


@dataclass(frozen=True)
class _Supply:
    """What one node has of one resource: cards, or else room for pods that need no card."""

    node: str
    offer: Offer
    amount: int
    taints: tuple[str, ...]
    """The keys of the lasting taints that keep jobs off it."""
    resource: str = ""
    may_grow: bool = False
    """Whether some of the cards are missing for what is probably a short time."""

    @property
    def id_prefix(self) -> str:
        """What its sizes' ids start with. A node that is starting may not name its card yet."""
        return f"{self.offer.source_id}*" if self.offer.card else self.resource

    def offers(self) -> Iterator[Offer]:
        """Yield each size. A job's nodes are pods, so several of them may share this machine."""
        if not self.resource:
            yield replace(self.offer, max_nodes=self.amount)
            return
        for count in range(1, min(self.amount, MAX_CARDS_PER_NODE) + 1):
            source_id = f"{self.offer.source_id}*{count}"
            yield replace(
                self.offer, source_id=source_id, cards=count, max_nodes=self.amount // count
            )


def _supplies(node: Node, settings: KubernetesSettings) -> Iterator[_Supply]:
    """Raises `ValueError` if the node cannot be read."""
    if node.flaw:
        raise ValueError(node.flaw)
    name, labels, amounts = node.metadata.name, node.metadata.labels, node.status.allocatable
    taints = [taint for taint in node.spec.taints if taint.repels]
    lasting = {taint.key for taint in taints if not taint.passing}.difference(settings.tolerations)
    resources = [
        each
        for each in amounts
        if each in settings.cards or plugin_for(each) or shares.has_own_resource(each)
    ]
    # A job's command needs /bin/sh, which a Windows container lacks.
    if labels.get("kubernetes.io/os") == "windows" or (lasting and not resources):
        return
    cpu = quantities.parse_cores(amounts["cpu"]) if "cpu" in amounts else None
    memory = quantities.parse_bytes(amounts["memory"], bare=True) if "memory" in amounts else None
    cpu_offer = offer_without_cards("cpu", cpu, memory)
    if not lasting:
        pods = _count(amounts.get("pods", "")) or _USUAL_PODS_PER_NODE
        yield _Supply(name, cpu_offer, pods, taints=())
    for resource in resources:
        offer, amount = card_offer(cpu_offer, resource, node, settings), _count(amounts[resource])
        if amount is None or (amount > MAX_CARDS_PER_NODE and not cards.is_share(offer.card)):
            raise ValueError(
                f"{amounts[resource]} of {resource} is not 0 to {MAX_CARDS_PER_NODE} cards"
            )
        unhealthy = amount < (_count(node.status.capacity.get(resource, "")) or 0)
        may_grow = unhealthy or any(taint.passing for taint in taints)
        yield _Supply(name, offer, amount, tuple(sorted(lasting - {resource})), resource, may_grow)


def _count(amount: str) -> int | None:
    return int(amount) if re.fullmatch(r"[0-9]{1,6}", amount) else None


def _taint_notes(supplies: Sequence[_Supply]) -> Iterator[str]:
    """Yield one note for each card and set of taints, however many nodes have them."""
    nodes = defaultdict(list)
    for supply in supplies:
        nodes[supply.offer.card or supply.resource, supply.taints].append(supply.node)
    for (card, taints), (first, *others) in nodes.items():
        where = f"node {first} and {len(others)} more" if others else f"node {first}"
        yield (
            f"{card} on {where}: jobs do not tolerate the taint {' or '.join(taints)};"
            f" add {'them' if len(taints) > 1 else 'it'} to `tolerations`"
        )


def _largest_offers(similar: Sequence[Offer]) -> Iterator[Offer]:
    """Yield the offer with the most cores and, if it is another, the one with the most memory.

    They are not merged, because no node might have both that many cores and that much memory.
    """
    most_cores = max(similar, key=lambda offer: (offer.cpu or 0, offer.memory_bytes or 0))
    most_memory = max(similar, key=lambda offer: (offer.memory_bytes or 0, offer.cpu or 0))
    max_nodes = sum(offer.max_nodes or 0 for offer in similar)
    yield replace(most_cores, max_nodes=max_nodes)
    if most_memory.memory_bytes != most_cores.memory_bytes:
        yield replace(most_memory, source_id=f"{most_memory.source_id}+memory", max_nodes=max_nodes)
