"""Which extended resources count whole cards, and the node labels that say which card."""

import re
from dataclasses import dataclass

from pcm.domain import cards


@dataclass(frozen=True)
class Plugin:
    """What one maker's device plug-in publishes."""

    accelerator: str
    resources: str
    """A pattern. It leaves out shares of a card, such as `nvidia.com/mig-1g.5gb`."""
    card_label: str | None = None
    mebibytes_label: str | None = None


_PLUGINS = (
    Plugin(cards.GPU, r"nvidia\.com/gpu", "nvidia.com/gpu.product", "nvidia.com/gpu.memory"),
    Plugin(cards.NPU, r"huawei\.com/(Ascend\w+|ascend-\d+)", "node.kubernetes.io/npu.chip.name"),
    Plugin(cards.MLU, r"cambricon\.com/mlu\d*"),
    Plugin(cards.DCU, r"hygon\.com/dcu"),
    Plugin(cards.GCU, r"enflame\.com/gcu", "enflame.com/gcu.product"),
    Plugin(cards.ILUVATAR, r"iluvatar\.(ai|com)/gpu", "iluvatar.ai/gpu.product"),
    Plugin(cards.METAX, r"metax-tech\.com/gpu", "metax-tech.com/gpu.product"),
    Plugin(cards.BIREN, r"birentech\.com/gpu"),
)
# 910B3 and 310P3 are grades of the 910B and 310P, and a bare 310 is in no table.
_ASCEND_CHIP = re.compile(r"(310P?|910B)\d?")


def plugin_for(resource: str) -> Plugin | None:
    return next((each for each in _PLUGINS if re.fullmatch(each.resources, resource)), None)


def card_for(resource: str, name: str | None) -> cards.Card | None:
    """The card of this name, or else the resource's own, as in `huawei.com/Ascend910`."""
    if not name:
        return cards.known_card(resource.rpartition("/")[2])
    chip = _ASCEND_CHIP.fullmatch(name)
    return cards.identify_card(f"Ascend{chip[1]}" if chip else name)
