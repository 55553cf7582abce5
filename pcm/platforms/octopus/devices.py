"""Works out which keys of a spec's resources count cards. Each site chooses its own keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pcm.domain import cards

_VENDORS = {
    "nvidia.com": cards.GPU,
    "huawei.com": cards.NPU,
    "cambricon.com": cards.MLU,
    "hygon.com": cards.DCU,
    "enflame.com": cards.GCU,
    "iluvatar.ai": cards.ILUVATAR,
    "iluvatar.com": cards.ILUVATAR,
    "metax-tech.com": cards.METAX,
    "birentech.com": cards.BIREN,
}
# A key with one of these words counts something else: cores, memory, storage, a network device or a
# share of a card.
_OTHER_RESOURCE = re.compile(
    r"cpus?|shm|(v?gpu|v)?(mem|memory|cores?)|storage|disk|hugepages|pods|fuse|kvm|tun"
    r"|rdma|roce|ib|infiniband|hca|nic|sriov|mlnx|mellanox|network|bandwidth"
)


@dataclass(frozen=True)
class Device:
    accelerator: str | None = None
    card: str | None = None
    memory_bytes: int | None = None


def device_for(key: str, overrides: Mapping[str, str]) -> Device | None:
    """Return the device that a key counts, or None if it does not count cards.

    `overrides` is the setting `cards`, which takes precedence over guessing from the key.
    """
    domain, _, name = key.rpartition("/")
    vendor = _VENDORS.get(domain.casefold())
    if override := overrides.get(key):
        if override.casefold() == "none":
            return None
        return _recognise(override) or _unknown_model(override, vendor)
    if any(map(_OTHER_RESOURCE.fullmatch, re.findall(r"[a-z]+", key.casefold()))):
        return None
    if device := _recognise(name):
        if device.card is None and (vendor or not domain):
            return Device(vendor or device.accelerator)
        if device.card and vendor in (None, device.accelerator):
            return device
    return _unknown_model(key, vendor)


def _unknown_model(name: str, vendor: str | None) -> Device:
    card = cards.identify_card(name)
    return Device(vendor or card.accelerator, card.name, card.memory_bytes)


def _recognise(name: str) -> Device | None:
    """Return the known card or type of accelerator with this name, or None."""
    if card := cards.known_card(name):
        return Device(card.accelerator, card.name, card.memory_bytes)
    accelerator = cards.identify_accelerator(name)
    known = accelerator in cards.ACCELERATORS and accelerator != cards.CPU
    return Device(accelerator) if known else None
