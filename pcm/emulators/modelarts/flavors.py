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
_SMALL_NOTEBOOK = "modelarts.vm.cpu.2u"


def default_notebook_flavors() -> set[str]:
    return {_SMALL_NOTEBOOK, *(code for code, _, _, cards, *_ in _SIZES if cards == 1)}


def describe_notebook_flavor(code: str, sold_out: bool) -> dict[str, Any]:
    """Return a flavor as the list for notebooks has it. An unknown code has 2 cores and no card."""
    sizes = {size[0]: size[1:] for size in _SIZES}
    kind, card, cards, card_memory, cores, memory = sizes.get(code, ("CPU", "", 0, "", 2, 8))
    flavor: dict[str, Any] = {
        "id": code,
        "category": kind.upper(),
        "feature": "NOTEBOOK",
        "vcpus": cores,
        "memory": memory * 2**20,  # In KiB.
        "sold_out": sold_out,
        "storages": ["EVS", "EFS"],
    }
    if kind == "GPU":
        flavor["gpu"] = {"gpu": cards, "gpu_memory": card_memory, "type": card}
    if kind == "Ascend":
        flavor["ascend"] = {"npu": cards, "npu_memory": card_memory, "type": card}
    return flavor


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
