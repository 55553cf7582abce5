"""Identifies accelerator cards by name.

Words that give a maker, a form factor or a memory size are dropped by rule, and the rest is the
model. Models are matched whole and never by substring, so `A10` is not `A100`.
"""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

GIB = 2**30

GPU, NPU, GCU, MLU, DCU, CPU = "GPU", "NPU", "GCU", "MLU", "DCU", "CPU"
ILUVATAR, METAX, BIREN = "ILUVATAR-GPGPU", "METAX-GPGPU", "BIREN-GPU"
ACCELERATORS = (GPU, NPU, GCU, MLU, DCU, ILUVATAR, METAX, BIREN, CPU)


@dataclass(frozen=True)
class Card:
    """What is known about a card from its name."""

    name: str
    accelerator: str | None = None
    """The card's family, one of `ACCELERATORS`, or None if the name does not tell."""
    memory_bytes: int | None = None
    """The card's memory, if its name gives a size or the model is sold in only one size."""


# Each row has the model, its accelerator, its GiB if it has only one size, and other spellings.
_KNOWN_CARDS: tuple[tuple[str, str, int | None, tuple[str, ...]], ...] = (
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

# These words name a card's maker or form factor. They never change which model is meant.
_MAKERS = {
    **dict.fromkeys(("nvidia", "tesla", "geforce", "quadro", "amd", "radeon", "instinct"), GPU),
    "huawei": NPU,
    "cambricon": MLU,
    "iluvatar": ILUVATAR,
    "metax": METAX,
    "enflame": GCU,
    "hygon": DCU,
    "biren": BIREN,
}
_FORM_FACTOR = re.compile(
    r"sxm[0-9]?|pcie|hbm[0-9]?e?|nvl|nvlink|oam|fhhl|dgxs|generation|server|workstation|edition"
)
# NVIDIA writes RTX before these models, and most people leave it out.
_RTX_BEFORE_LETTER = re.compile(r"^rtx(?=a[0-9]{4}$)")
_SERIES = re.compile(r"^(rtx|gtx)(?=[0-9]|pro)")
_MIG_PROFILE = re.compile(r"([0-9]+c\.)?[0-9]+g\.[0-9]+gb([+.].*)?")
_SHARE = re.compile(rf"{_MIG_PROFILE.pattern}|mig|shared?|shard|mps|vgpu|vir[0-9]+")
_SIZE = re.compile(r"([0-9]{1,3})gi?b?")


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s_\-]+", text.casefold()) if word]


_BY_SPELLING = {
    "".join(_words(spelling)): Card(name, accelerator, gib and gib * GIB)
    for name, accelerator, gib, aliases in _KNOWN_CARDS
    for spelling in (name, *aliases)
}


def known_card(text: str) -> Card | None:
    """Return the table's card for a name, or None if the table does not have it.

    The name may be written like `A100`, `nvidia-a100-80g` or `Tesla-V100-SXM2-32GB`.
    """
    card = identify_card(text)
    return card if card.accelerator and "".join(_words(card.name)) in _BY_SPELLING else None


def identify_card(text: str) -> Card:
    """Return the card that a name means. `NVIDIA-RTX-A6000` and `a6000` both give `A6000`.

    A card that the table lacks keeps its name in upper case, less the words that are dropped.
    """
    return _identify(text)


@lru_cache(maxsize=4096)
def _identify(text: str) -> Card:
    as_written, all_words = Card(text.strip().upper()), _words(text)
    families = {_MAKERS[word] for word in all_words if word in _MAKERS}
    words = [word for word in all_words if not (word in _MAKERS or _FORM_FACTOR.fullmatch(word))]
    size = _SIZE.fullmatch(words[-1]) if len(words) > 1 else None
    words = words[:-1] if size else words
    if not words or len(families) > 1:
        return as_written
    model = "".join(words)
    if card := _BY_SPELLING.get(model):
        # Iluvatar's V100 is not NVIDIA's.
        if families - {card.accelerator}:
            return as_written
    elif not is_share(text) and (_RTX_BEFORE_LETTER.match(model) or _SERIES.match(model)):
        card = Card(_RTX_BEFORE_LETTER.sub("", model).upper(), GPU)
    else:
        name = as_written.name if words == all_words else "-".join(words).upper()
        card = Card(name, next(iter(families), None))
    return replace(card, memory_bytes=int(size[1]) * GIB) if size else card


@lru_cache(maxsize=4096)
def is_match(wanted: str, offered: str | None) -> bool:
    """Return whether a job that asks for the card `wanted` may be given the card `offered`.

    A MIG profile on its own, such as `1g.10gb`, matches that slice of any card.
    """
    if offered is None:
        return False
    model, offered_model = _model_words(wanted), _model_words(offered)
    if len(model) == 1 and _MIG_PROFILE.fullmatch(model[0]):
        return model[0] in offered_model
    return _SERIES.sub("", "".join(model)) == _SERIES.sub("", "".join(offered_model))


def against_limits(
    used: Mapping[str, int], limits: int | Mapping[str, int] | None
) -> list[tuple[str | None, int, int | None]]:
    """Return each limit's card, how many are in use and the limit, for a platform's `max_cards`.

    The card is None if all models are counted together.
    """
    if not isinstance(limits, Mapping):
        return [(None, sum(used.values()), limits)]
    return [
        (card, sum(count for model, count in used.items() if is_match(card, model)), limit)
        for card, limit in sorted(limits.items())
    ]


def _model_words(text: str) -> list[str]:
    return [word for word in _words(identify_card(text).name) if word != "mig"]


@lru_cache(maxsize=4096)
def is_share(name: str | None) -> bool:
    """Return whether a name is that of a part of a card, such as a MIG slice or a time slice."""
    return any(_SHARE.fullmatch(word) for word in _words(name or ""))


def memory_in_name(text: str | None) -> int | None:
    """Return the size in a name such as `A100-80G`, or None if the name adds no size.

    `T4` gives None, although the table knows how much memory a T4 has.
    """
    card = identify_card(text or "")
    return None if card == identify_card(card.name) else card.memory_bytes


def memory_asked_for(card: Card) -> int | None:
    """Return the least card memory that a job asks for by naming this card, or None.

    `A100-80G` asks for 80 GiB. A model that is sold in only one size asks for no minimum.
    """
    return None if card == known_card(card.name) else card.memory_bytes


def identify_accelerator(text: str) -> str:
    """Return an accelerator's name as PCM spells it. OpenI's `CPU/GPU` becomes `GPU`."""
    name = text.strip().upper().replace("_", "-")
    return GPU if name == "CPU/GPU" else name


def quota_accelerators(names: Iterable[str]) -> tuple[str, ...]:
    """Return the accelerators that a quota counts, sorted and spelt as PCM spells them."""
    # OpenI's `CPU/GPU` counts the jobs that have no card together with those that have GPUs.
    parts = (x for name in names for x in ((CPU, GPU) if name.upper() == "CPU/GPU" else (name,)))
    return tuple(sorted({identify_accelerator(part) for part in parts}))


def similar_cards(name: str, offered: Iterable[str]) -> list[str]:
    """Return up to three offered cards with names close to a misspelt one, the closest first."""
    return list(_closest(name.upper(), frozenset(offered)))


@lru_cache(maxsize=4096)
def _closest(name: str, offered: frozenset[str]) -> tuple[str, ...]:
    return tuple(difflib.get_close_matches(name, sorted(offered), n=3, cutoff=0.5))
