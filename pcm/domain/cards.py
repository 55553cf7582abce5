"""Accelerator cards, matched through a table of names and never by substring."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

GIB = 2**30

GPU, NPU, GCU, MLU, DCU, CPU = "GPU", "NPU", "GCU", "MLU", "DCU", "CPU"
ILUVATAR, METAX, BIREN = "ILUVATAR-GPGPU", "METAX-GPGPU", "BIREN-GPU"
ACCELERATORS = (GPU, NPU, GCU, MLU, DCU, ILUVATAR, METAX, BIREN, CPU)


@dataclass(frozen=True)
class Card:
    """What a card's name tells. A card sold in several sizes has no `memory_bytes`."""

    name: str
    accelerator: str | None = None
    memory_bytes: int | None = None


# Model, accelerator, GiB where the model has one size only, and other spellings.
_TABLE: tuple[tuple[str, str, int | None, tuple[str, ...]], ...] = (
    ("A10", GPU, 24, ()),
    ("A30", GPU, 24, ()),
    ("A40", GPU, 48, ()),
    ("A100", GPU, None, ()),
    ("A800", GPU, None, ()),
    ("H20", GPU, None, ()),
    ("H100", GPU, None, ()),
    ("H200", GPU, None, ()),
    ("H800", GPU, None, ()),
    ("L4", GPU, 24, ()),
    ("L20", GPU, 48, ()),
    ("L40", GPU, 48, ()),
    ("L40S", GPU, 48, ()),
    ("P100", GPU, None, ()),
    ("T4", GPU, 16, ()),
    ("V100", GPU, None, ()),
    ("V100S", GPU, 32, ()),
    ("RTX3090", GPU, 24, ("3090",)),
    ("RTX4090", GPU, None, ("4090",)),
    ("ASCEND310", NPU, None, ()),
    ("ASCEND310P", NPU, None, ()),
    ("ASCEND910", NPU, None, ("910", "910A", "Ascend910A", "D910", "Ascend-D910")),
    ("ASCEND910B", NPU, None, ("910B", "D910B", "Ascend-D910B")),
    ("ENFLAME-T20", GCU, None, ("T20",)),
    ("ENFLAME-I20", GCU, None, ("I20",)),
    ("MLU270", MLU, None, ()),
    ("MLU290", MLU, None, ()),
    ("MLU370", MLU, None, ()),
    ("BI-V100", ILUVATAR, None, ()),
    ("BI-V150", ILUVATAR, None, ()),
    ("MR-V50", ILUVATAR, None, ()),
    ("MR-V100", ILUVATAR, None, ()),
    ("MXN100", METAX, None, ("N100",)),
    ("MXN260", METAX, None, ("N260",)),
    ("MXC500", METAX, None, ("C500",)),
)

# Words around a model that name its maker or its form factor, and never another card.
_MAKERS = {
    **dict.fromkeys(("nvidia", "tesla", "geforce"), GPU),
    "huawei": NPU,
    "cambricon": MLU,
    "iluvatar": ILUVATAR,
    "metax": METAX,
}
_FORM_FACTOR = re.compile(r"sxm[0-9]?|pcie|hbm[0-9]e?|nvl")
_SIZE = re.compile(r"([0-9]{1,3})gi?b?")


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s_\-]+", text.casefold()) if word]


_BY_SPELLING = {
    "".join(_words(spelling)): Card(name, accelerator, gib and gib * GIB)
    for name, accelerator, gib, aliases in _TABLE
    for spelling in (name, *aliases)
}


def known_card(text: str) -> Card | None:
    """The table's card for `A100`, `nvidia-a100-80g` or `Tesla-V100-SXM2-32GB`, if it has one."""
    words = [word for word in _words(text) if not _FORM_FACTOR.fullmatch(word)]
    makers = {_MAKERS[word] for word in words if word in _MAKERS}
    words = [word for word in words if word not in _MAKERS]
    size = _SIZE.fullmatch(words[-1]) if words else None
    card = _BY_SPELLING.get("".join(words[:-1] if size else words))
    if card is None or makers - {card.accelerator}:
        return None
    return Card(card.name, card.accelerator, int(size[1]) * GIB) if size else card


def identify_card(text: str) -> Card:
    """The table's card, or else one under the name that was given."""
    return known_card(text) or Card(text.strip().upper())


def memory_in_name(text: str | None) -> int | None:
    """The size that `A100-80G` names. `T4` names none, though the table knows it."""
    card = identify_card(text or "")
    return None if card == identify_card(card.name) else card.memory_bytes


def memory_asked_for(card: Card) -> int | None:
    """The size in a name such as `A100-80G`. A model that has only one size asks for nothing."""
    return None if card == known_card(card.name) else card.memory_bytes


def identify_accelerator(text: str) -> str:
    name = text.strip().upper().replace("_", "-")
    return GPU if name == "CPU/GPU" else name


def similar_cards(name: str, offered: Iterable[str]) -> list[str]:
    """Offered cards whose names are close to a misspelt one, the closest first."""
    return difflib.get_close_matches(name.upper(), sorted(set(offered)), n=3, cutoff=0.5)
