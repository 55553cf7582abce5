"""Knows which extended resources count cards, and which node labels name the card."""

import re
from dataclasses import dataclass

from pcm.domain import cards


@dataclass(frozen=True)
class DevicePlugin:
    """The resources and node labels that one vendor's device plug-in publishes."""

    accelerator: str
    resources: str
    """A regular expression. It does not match shares of a card, such as `nvidia.com/mig-1g.5gb`."""
    card_label: str | None = None
    mebibytes_label: str | None = None


_PLUGINS = (
    DevicePlugin(cards.GPU, r"nvidia\.com/gpu", "nvidia.com/gpu.product", "nvidia.com/gpu.memory"),
    DevicePlugin(
        cards.NPU, r"huawei\.com/(Ascend\w+|ascend-\d+)", "node.kubernetes.io/npu.chip.name"
    ),
    DevicePlugin(cards.MLU, r"cambricon\.com/mlu\d*"),
    DevicePlugin(cards.DCU, r"hygon\.com/dcu"),
    DevicePlugin(cards.GCU, r"enflame\.com/gcu", "enflame.com/gcu.product"),
    DevicePlugin(cards.ILUVATAR, r"iluvatar\.(ai|com)/gpu", "iluvatar.ai/gpu.product"),
    DevicePlugin(cards.METAX, r"metax-tech\.com/gpu", "metax-tech.com/gpu.product"),
    DevicePlugin(cards.BIREN, r"birentech\.com/gpu"),
)
# Labels name chips such as 910B3 and 310P3, which are grades of the 910B and the 310P, so the grade
# is dropped. "Ascend" is put in front, because a bare 310 is not a known card.
_ASCEND_CHIP = re.compile(r"(310P?|910B)\d?")


def plugin_for(resource: str) -> DevicePlugin | None:
    return next((each for each in _PLUGINS if re.fullmatch(each.resources, resource)), None)


def card_for(resource: str, name: str | None) -> cards.Card | None:
    """Return the card with this name.

    Without a name, return the card that the resource itself names, as `huawei.com/Ascend910` does,
    or None.
    """
    if not name:
        return cards.known_card(resource.rpartition("/")[2])
    chip = _ASCEND_CHIP.fullmatch(name)
    return cards.identify_card(f"Ascend{chip[1]}" if chip else name)
