from decimal import Decimal

import pytest

from pcm.domain import cards
from pcm.platforms.kubernetes.nodes import Node
from pcm.platforms.kubernetes.offers import NodeTarget
from pcm.platforms.kubernetes.specs import configured_specs, specs_from_nodes

GIB = 2**30
GPU, PRODUCT, CHIP = "nvidia.com/gpu", "nvidia.com/gpu.product", "node.kubernetes.io/npu.chip.name"


def node(resources=None, labels=None, taints=None, name="n1", capacity=None):
    return Node.model_validate(
        {
            "metadata": {"name": name, "uid": name, "labels": labels or {}},
            "spec": {"taints": [{"key": k, "effect": v} for k, v in (taints or {}).items()]},
            "status": {
                "allocatable": {"cpu": "8", "memory": "32Gi", **(resources or {})},
                "capacity": capacity or {},
            },
        }
    )


@pytest.mark.parametrize(
    ("resource", "labels", "accelerator", "card", "gib"),
    [
        (GPU, {PRODUCT: "NVIDIA-A100-80GB-PCIe"}, "GPU", "A100", 80),
        (GPU, {PRODUCT: "NVIDIA-A10"}, "GPU", "A10", 24),
        (GPU, {PRODUCT: "NVIDIA-H20", "nvidia.com/gpu.memory": "98304"}, "GPU", "H20", 96),
        (GPU, {PRODUCT: "Tesla-T4-SHARED"}, "GPU", "T4-SHARED", None),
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


def test_other_devices_are_not_cards(settings):
    others = ("nvidia.com/gpumem", "huawei.com/Ascend910-2c", "rdma/hca")
    spec_list = specs_from_nodes([node(dict.fromkeys(others, "4") | {GPU: "0"})], settings())
    assert [each.source_id for each in spec_list.offers] == ["cpu"]


@pytest.mark.parametrize(
    ("taints", "counts"),
    [
        ({"node-role.kubernetes.io/control-plane": "NoSchedule"}, []),
        ({GPU: "NoSchedule"}, [1]),
        ({"ours": "NoExecute"}, [0, 1]),
        ({"theirs": "PreferNoSchedule"}, [0, 1]),
        ({"node.kubernetes.io/unschedulable": "NoSchedule"}, [0, 1]),
        ({"node.kubernetes.io/not-ready": "NoExecute"}, [0, 1]),
        ({"node.cloudprovider.kubernetes.io/uninitialized": "NoSchedule"}, [0, 1]),
        ({"ToBeDeletedByClusterAutoscaler": "NoSchedule"}, [0, 1]),
        ({"startup-taint.cluster-autoscaler.kubernetes.io/driver": "NoSchedule"}, [0, 1]),
        ({"karpenter.sh/disrupted": "NoSchedule"}, [0, 1]),
        ({"node.cilium.io/agent-not-ready": "NoExecute"}, [0, 1]),
    ],
)
def test_a_node_offers_only_what_its_permanent_taints_allow(settings, taints, counts):
    spec_list = specs_from_nodes([node({GPU: "1"}, taints=taints)], settings(tolerations=["ours"]))
    assert [each.cards for each in spec_list.offers] == counts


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


@pytest.mark.parametrize(
    ("data", "note"),
    [
        ({"metadata": {"name": "odd"}, "status": {"allocatable": {"cpu": 8}}}, "node odd: it has"),
        ({"metadata": {"name": "odd"}, "spec": {"taints": [{}]}}, "no valid spec.taints"),
        (None, "node with no name"),
    ],
)
def test_a_node_of_the_wrong_shape_does_not_spoil_the_list(settings, data, note):
    spec_list = specs_from_nodes([Node.model_validate(data), node()], settings())
    assert [each.cpu for each in spec_list.offers] == [8]
    assert note in spec_list.set_aside[0]


def test_a_windows_node_offers_nothing(settings):
    windows = node({"cpu": "99", GPU: "1"}, {"kubernetes.io/os": "windows"})
    assert [each.cpu for each in specs_from_nodes([windows, node()], settings()).offers] == [8]


def test_one_note_names_a_tainted_card_with_its_taint_and_the_setting(settings):
    labels, taints = {PRODUCT: "NVIDIA-A100-SXM4-80GB"}, {"team": "NoSchedule", GPU: "NoSchedule"}
    nodes = [node({GPU: "2"}, labels, taints, name=f"gpu{number}") for number in range(3)]
    assert specs_from_nodes(nodes, settings()).set_aside == (
        "A100 on node gpu0 and 2 more: jobs do not tolerate the taint team;"
        " add it to `tolerations`",
    )
    assert not specs_from_nodes(nodes, settings(tolerations=["team"])).set_aside
    assert not specs_from_nodes([*nodes, node({GPU: "2"}, labels)], settings()).set_aside
    assert specs_from_nodes([*nodes, node({GPU: "1"}, labels)], settings()).set_aside


A100, MIG = "NVIDIA-A100-SXM4-40GB", "nvidia.com/mig-1g.5gb"
GKE = "cloud.google.com/gke-"


@pytest.mark.parametrize(
    ("resource", "labels", "card"),
    [
        (MIG, {}, "MIG-1G.5GB"),
        (MIG, {f"{MIG}.product": f"{A100}-MIG-1g.5gb"}, "A100-40GB-MIG-1G.5GB"),
        (f"{MIG}.shared", {f"{MIG}.product": f"{A100}-MIG-1g.5gb"}, "A100-40GB-MIG-1G.5GB-SHARED"),
        (GPU, {PRODUCT: f"{A100}-MIG-1g.5gb"}, "A100-40GB-MIG-1G.5GB"),
        (GPU, {PRODUCT: "Tesla-T4-SHARED"}, "T4-SHARED"),
        (GPU, {PRODUCT: "Tesla-T4", f"{GPU}.replicas": "4"}, "T4-SHARED"),
        (GPU, {f"{GPU}.replicas": "4"}, "GPU-SHARED"),
        (f"{GPU}.shared", {PRODUCT: "Tesla-T4"}, "T4-SHARED"),
        (GPU, {"site/card": "nvidia-l4", f"{GKE}gpu-sharing-strategy": "mps"}, "L4-SHARED"),
        (GPU, {"site/card": "a100", f"{GKE}gpu-partition-size": "1g.5gb"}, "A100-MIG-1G.5GB"),
    ],
)
def test_a_share_of_a_card_is_named_as_one_and_selected_by_its_labels(
    settings, resource, labels, card
):
    site = settings(card_label="site/card")
    _, offer = specs_from_nodes([node({resource: "1"}, labels)], site).offers
    assert (offer.accelerator, offer.card, cards.is_share(offer.card)) == ("GPU", card, True)
    target = NodeTarget.from_offer(offer)
    assert (target.resource, target.labels) == (resource, labels)


def test_a_sites_own_label_does_not_make_a_share_a_whole_card(settings):
    shared = node({GPU: "1"}, {"site/card": "T4", PRODUCT: "Tesla-T4-SHARED"})
    _, offer = specs_from_nodes([shared], settings(card_label="site/card")).offers
    assert offer.card == "T4-SHARED"


def test_a_whole_card_on_gke_avoids_the_nodes_that_share_theirs(settings):
    whole = node({GPU: "1"}, {f"{GKE}accelerator": "nvidia-l4", f"{GPU}.replicas": "1"})
    _, offer = specs_from_nodes([whole], settings(card_label=f"{GKE}accelerator")).offers
    assert offer.card == "L4"
    assert f"{GKE}gpu-sharing-strategy" in NodeTarget.from_offer(offer).without


def test_a_node_may_have_more_time_slices_than_any_has_cards(settings):
    spec_list = specs_from_nodes([node({GPU: "80"}, {PRODUCT: "Tesla-T4-SHARED"})], settings())
    assert (spec_list.offers[1].max_nodes, spec_list.set_aside) == (80, ())


@pytest.mark.parametrize(
    ("given", "card"), [(None, "MIG-1G.5GB"), ("A100", "A100-MIG-1G.5GB"), ("small", "SMALL")]
)
def test_a_configured_slice_never_has_a_whole_cards_name(settings, given, card):
    size = {"resource": MIG, "card": given, "cards": 1, "cpu": 4, "memory": "8Gi"}
    assert configured_specs(settings(specs={"slice": size})).offers[0].card == card


def test_a_job_may_have_as_many_nodes_as_pods_of_its_size_fit(settings):
    nodes = [node({GPU: "4", "pods": "30"}), node({GPU: "2", "pods": "20"})]
    offers = specs_from_nodes(nodes, settings()).offers
    assert {each.cards: each.max_nodes for each in offers} == {0: 50, 1: 6, 2: 3, 3: 1, 4: 1}
    growing = specs_from_nodes(nodes, settings(autoscaling=True)).offers
    assert {each.max_nodes for each in growing} == {None}


def test_a_size_says_what_a_job_gets_by_default(settings):
    sizes = {"big": {"cpu": 8, "memory": "8Gi", "max_nodes": 4}}
    sizes["tiny"] = {"cpu": "500m", "memory": "512Mi"}
    offers = configured_specs(settings(specs=sizes)).offers
    assert [(each.default_cpu, each.default_memory_bytes, each.max_nodes) for each in offers] == [
        (1, GIB, 4),
        (0.5, GIB // 2, None),
    ]


def test_with_autoscaling_a_pod_selects_only_the_label_that_the_pool_has(settings):
    labels = {"site/card": "A100", f"{GPU}.memory": "40960"}
    site = settings(card_label="site/card", autoscaling=True)
    _, offer = specs_from_nodes([node({GPU: "1"}, labels)], site).offers
    assert NodeTarget.from_offer(offer).labels == {"site/card": "A100"}
