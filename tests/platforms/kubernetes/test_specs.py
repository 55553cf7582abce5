from decimal import Decimal

import pytest

from pcm.platforms.kubernetes.nodes import Node
from pcm.platforms.kubernetes.specs import NodeTarget, configured_specs, specs_from_nodes

GIB = 2**30
GPU, PRODUCT, CHIP = "nvidia.com/gpu", "nvidia.com/gpu.product", "node.kubernetes.io/npu.chip.name"


def node(resources=None, labels=None, taints=None, name="n1"):
    return Node.model_validate(
        {
            "metadata": {"name": name, "uid": name, "labels": labels or {}},
            "spec": {"taints": [{"key": k, "effect": v} for k, v in (taints or {}).items()]},
            "status": {"allocatable": {"cpu": "8", "memory": "32Gi", **(resources or {})}},
        }
    )


@pytest.mark.parametrize(
    ("resource", "labels", "accelerator", "card", "gib"),
    [
        (GPU, {PRODUCT: "NVIDIA-A100-80GB-PCIe"}, "GPU", "A100", 80),
        (GPU, {PRODUCT: "NVIDIA-A10"}, "GPU", "A10", 24),
        (GPU, {PRODUCT: "NVIDIA-H20", "nvidia.com/gpu.memory": "98304"}, "GPU", "H20", 96),
        (GPU, {PRODUCT: "Tesla-T4-SHARED"}, "GPU", "TESLA-T4-SHARED", None),
        (GPU, {}, "GPU", None, None),
        ("huawei.com/Ascend910", {}, "NPU", "ASCEND910", None),
        ("huawei.com/Ascend910", {CHIP: "910B3"}, "NPU", "ASCEND910B", None),
        ("huawei.com/Ascend310P", {CHIP: "310P3"}, "NPU", "ASCEND310P", None),
        ("huawei.com/ascend-1980", {CHIP: "910B4"}, "NPU", "ASCEND910B", None),
        ("cambricon.com/mlu370", {}, "MLU", "MLU370", None),
        ("hygon.com/dcu", {}, "DCU", None, None),
        ("enflame.com/gcu", {"enflame.com/gcu.product": "T20"}, "GCU", "ENFLAME-T20", None),
        ("iluvatar.ai/gpu", {"site/card": "BI-V100"}, "ILUVATAR-GPGPU", "BI-V100", None),
        (
            "metax-tech.com/gpu",
            {"metax-tech.com/gpu.product": "C500"},
            "METAX-GPGPU",
            "MXC500",
            None,
        ),
        ("birentech.com/gpu", {}, "BIREN-GPU", None, None),
        ("example.org/big", {}, "GPU", "V100", 32),
    ],
)
def test_each_makers_cards_are_offered_in_every_count(
    settings, resource, labels, accelerator, card, gib
):
    site = settings(card_label="site/card", cards={"example.org/big": "V100-32G"})
    plain, *offers = specs_from_nodes([node({resource: "3"}, labels)], site).offers
    assert [each.cards for each in (plain, *offers)] == [0, 1, 2, 3]
    for offer in offers:
        assert (offer.accelerator, offer.card) == (accelerator, card)
        assert offer.card_memory_bytes == (gib and gib * GIB)
        assert (NodeTarget.from_offer(offer).resource, NodeTarget.from_offer(offer).labels) == (
            resource,
            labels,
        )


def test_shares_of_a_card_and_other_devices_are_not_cards(settings):
    others = ("nvidia.com/mig-1g.5gb", "nvidia.com/gpumem", "huawei.com/Ascend910-2c", "rdma/hca")
    spec_list = specs_from_nodes([node(dict.fromkeys(others, "4") | {GPU: "0"})], settings())
    assert [each.source_id for each in spec_list.offers] == ["cpu"]


@pytest.mark.parametrize(
    ("taints", "cards"),
    [
        ({"node-role.kubernetes.io/control-plane": "NoSchedule"}, []),
        ({GPU: "NoSchedule"}, [1]),
        ({"ours": "NoExecute"}, [0, 1]),
        ({"theirs": "PreferNoSchedule"}, [0, 1]),
        ({"node.kubernetes.io/unschedulable": "NoSchedule"}, [0, 1]),
    ],
)
def test_a_node_offers_only_what_its_permanent_taints_allow(settings, taints, cards):
    spec_list = specs_from_nodes([node({GPU: "1"}, taints=taints)], settings(tolerations=["ours"]))
    assert [each.cards for each in spec_list.offers] == cards


def test_no_size_joins_one_nodes_cores_to_anothers_memory(settings):
    nodes = [node({"cpu": "64"}), node({"memory": "512Gi"}), node()]
    sizes = [(each.cpu, each.memory_bytes) for each in specs_from_nodes(nodes, settings()).offers]
    assert sizes == [(64, 32 * GIB), (8, 512 * GIB)]


@pytest.mark.parametrize("bad", [{"memory": "lots"}, {GPU: "1k"}, {GPU: "500m"}, {GPU: "65"}])
def test_an_unreadable_node_is_set_aside_without_affecting_others(settings, bad):
    spec_list = specs_from_nodes([node({"cpu": "99"} | bad, name="odd"), node()], settings())
    assert [each.cpu for each in spec_list.offers] == [8]
    assert [each.partition(":")[0] for each in spec_list.set_aside] == ["node odd"]


def test_a_configured_size_is_offered_as_written(settings):
    size = {"resource": GPU, "card": "a100-80g", "cards": 4, "cpu": 48, "memory": "1Ti"}
    size |= {"price": "9.5", "node_selector": {"pool": "big"}}
    (offer,) = configured_specs(settings(specs={"big": size})).offers
    assert (offer.source_id, offer.card, offer.cards, offer.cpu) == ("big", "A100", 4, 48)
    assert (offer.memory_bytes, offer.card_memory_bytes) == (1024 * GIB, 80 * GIB)
    assert (offer.price, NodeTarget.from_offer(offer).labels) == (Decimal("9.5"), {"pool": "big"})
