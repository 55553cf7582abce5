"""The default specs, which ModelArts calls flavors, as each training API lists them."""

from typing import Any

# Code, type, card, cards, card memory, cores, memory in GB.
_SIZES = (
    ("modelarts.example.1a100", "GPU", "NVIDIA-A100", 1, "40GB", 8, 64),
    ("modelarts.example.1v100", "GPU", "NVIDIA-V100", 1, "32GB", 8, 64),
    ("modelarts.example.1npu", "Ascend", "Ascend 910", 1, "32GB", 24, 256),
    ("modelarts.example.8npu", "Ascend", "Ascend 910", 8, "32GB", 192, 2048),
    ("modelarts.example.cpu", "CPU", "", 0, "", 4, 16),
)
_MAX_NODES = 8


def default_flavors() -> list[dict[str, Any]]:
    flavors = []
    for code, kind, card, cards, card_memory, cores, memory in _SIZES:
        info: dict[str, object] = {
            "max_num": _MAX_NODES,
            "cpu": {"arch": "arm" if kind == "Ascend" else "x86", "core_num": cores},
            "memory": {"size": memory, "unit": "GB"},
        }
        if cards:
            key, count = ("gpu", cards) if kind == "GPU" else ("npu", str(cards))
            info[key] = {"unit_num": count, "product_name": card, "memory": card_memory}
        flavors.append(
            {
                "flavor_id": code,
                "flavor_name": f"{cards} x {card}" if cards else "CPU",
                "flavor_type": kind,
                "max_num": _MAX_NODES,
                "flavor_info": info,
            }
        )
    return flavors


def default_legacy_specs() -> list[dict[str, Any]]:
    return [
        {
            "spec_id": number,
            "spec_code": code,
            "core": str(cores),
            "cpu": f"{memory}GiB",
            "gpu_num": cards,
            "gpu_type": card,
            "unit_num": 1,
            "max_num": _MAX_NODES,
            "no_resource": False,
        }
        for number, (code, _, card, cards, _, cores, memory) in enumerate(_SIZES, 1)
    ]
