"""Recognises MIG slices and time slices of NVIDIA's cards, and names them as shares of a card."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pcm.domain import cards

_WHOLE = "nvidia.com/gpu"
# A site may have the device plug-in add this to the name of each resource that it replicates.
_RENAMED = ".shared"
_RESOURCE = re.compile(r"nvidia\.com/(gpu|mig-(?P<profile>.+?))(?P<renamed>\.shared)?")
_GKE_CARD = "cloud.google.com/gke-accelerator"
_GKE_PROFILE = "cloud.google.com/gke-gpu-partition-size"
_GKE_SHARING = "cloud.google.com/gke-gpu-sharing-strategy"


@dataclass(frozen=True)
class Share:
    name: str
    """A name for which `cards.is_share` is true, such as `Tesla-T4-SHARED`."""
    labels: dict[str, str]
    """The node labels that tell this share from whole cards and from other shares."""


def has_own_resource(resource: str) -> bool:
    """Return whether the resource counts only shares, as `nvidia.com/mig-1g.5gb` does."""
    return resource != _WHOLE and bool(_RESOURCE.fullmatch(resource))


def share_name(resource: str, card: str | None) -> str:
    """Return the name of the share that this resource stands for, on this card if it is known."""
    match = _RESOURCE.fullmatch(resource)
    return _name(card, match and match["profile"], bool(match and match["renamed"]))


def labels_to_avoid(labels: Mapping[str, str]) -> list[str]:
    """Return the labels of nodes that would give a share where this node gives a whole card.

    GKE counts both under one resource, and names the card in the same way.
    """
    return [_GKE_PROFILE, _GKE_SHARING] if _GKE_CARD in labels else []


def share_on_node(
    resource: str, labels: Mapping[str, str], amounts: Mapping[str, str], card: Mapping[str, str]
) -> Share | None:
    """Return the share that a pod gets for this resource on a node, or None for a whole card.

    `card` holds the label that names the node's card, if it has one.
    """
    if not (match := _RESOURCE.fullmatch(resource)):
        return None
    # The labels keep a resource's first name when the resource is renamed.
    base = resource.removesuffix(_RENAMED)
    product, replicas = f"{base}.product", f"{base}.replicas"
    evidence = {key: labels[key] for key in (_GKE_PROFILE, _GKE_SHARING) if labels.get(key)}
    is_replicated = labels.get(replicas, "") not in ("", "0", "1")
    replicas_are_renamed = amounts.get(base + _RENAMED, "0") != "0"
    if is_replicated and not replicas_are_renamed and "SHARED" not in labels.get(product, ""):
        evidence[replicas] = labels[replicas]
    if not (evidence or has_own_resource(resource) or cards.is_share(labels.get(product))):
        return None
    named_by = {product: labels[product]} if labels.get(product) else card
    name = _name(
        next(iter(named_by.values()), None),
        match["profile"] or evidence.get(_GKE_PROFILE),
        bool(match["renamed"]) or replicas in evidence or _GKE_SHARING in evidence,
    )
    return Share(name, {**named_by, **evidence})


def _name(card: str | None, profile: str | None, time_sliced: bool) -> str:
    name = card or ""
    if profile and "MIG" not in name.upper():
        name += f"-MIG-{profile}"
    if time_sliced and "SHARED" not in name.upper():
        name = f"{name or 'GPU'}-SHARED"
    return name.lstrip("-")
