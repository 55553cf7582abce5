from decimal import Decimal

import pytest

from pcm.platforms.octopus.specs import read_spec_list

GIB = 2**30


def spec_list(*amounts, **overrides):
    specs = [{"id": f"s{n}", "resourceQuantity": each} for n, each in enumerate(amounts)]
    return read_spec_list({"pool": {"train": specs}}, overrides)


def cards(amounts, **overrides):
    [offer] = spec_list(amounts, **overrides).offers
    return offer.accelerator, offer.card, offer.cards


@pytest.mark.parametrize(
    ("key", "accelerator", "card"),
    [
        ("nvidia-a100", "GPU", "A100"),
        ("nvidia-a10", "GPU", "A10"),
        ("nvidia-v100", "GPU", "V100"),
        ("BI-V100", "ILUVATAR-GPGPU", "BI-V100"),
        ("mr-v100", "ILUVATAR-GPGPU", "MR-V100"),
        ("MXN260", "METAX-GPGPU", "MXN260"),
        ("huawei.com/Ascend910", "NPU", "ASCEND910"),
        ("ILUVATAR-GPGPU", "ILUVATAR-GPGPU", None),
        ("iluvatar.ai/gpu", "ILUVATAR-GPGPU", None),
        ("nvidia.com/gpu", "GPU", None),
        ("cambricon.com/mlu", "MLU", None),
        ("hygon.com/dcu", "DCU", None),
        ("enflame.com/gcu", "GCU", None),
        ("iluvatar.ai/v100", "ILUVATAR-GPGPU", "ILUVATAR.AI/V100"),
        ("acme-a1000", None, "ACME-A1000"),
    ],
)
def test_a_key_names_its_card_or_only_its_accelerator(key, accelerator, card):
    assert cards({"cpu": "8", key: "2"}) == (accelerator, card, 2)


@pytest.mark.parametrize(
    "key", ["rdma/hca", "ephemeral-storage", "hugepages-2Mi", "nvidia.com/gpumem", "mlnx_sriov"]
)
def test_other_resources_are_not_cards(key):
    assert cards({key: "1", "nvidia-a100": "0"}) == ("CPU", None, 0)


def test_a_known_card_wins_over_an_unknown_key():
    assert cards({"scratch": "10Gi", "nvidia-a100": "1"}) == ("GPU", "A100", 1)


def test_the_operator_can_name_or_dismiss_a_key():
    assert cards({"big": "1"}, big="V100") == ("GPU", "V100", 1)
    assert cards({"big": "1"}, big="NPU") == ("NPU", None, 1)
    assert cards({"licence": "1"}, licence="none") == ("CPU", None, 0)


def test_card_memory_is_known_only_where_the_name_gives_it():
    offers = spec_list({"nvidia-a100-80g": "1"}, {"nvidia-a100": "1"}).offers
    assert [offer.card_memory_bytes for offer in offers] == [80 * GIB, None]


def test_quantities_are_exact_absent_or_set_aside():
    read = spec_list(*({"memory": each} for each in ("1.5Gi", "512Mi", "129e6", "", "lots")), None)
    sizes = [offer.memory_bytes for offer in read.offers]
    assert sizes == [3 * GIB // 2, GIB // 2, 129_000_000, None, None]
    [reason] = read.set_aside
    assert "'s4'" in reason
    assert "lots" in reason


@pytest.mark.parametrize(
    "bad",
    [
        None,
        {"name": "no id"},
        {"id": "good", "price": 9},
        {"id": "x", "price": -1},
        {"id": "x", "price": float("nan")},
        {"id": "x", "resourceQuantity": {"nvidia-a100": "0.5"}},
        {"id": "x", "resourceQuantity": {"nvidia-a100": "1", "bi-v100": "1"}},
    ],
)
def test_a_bad_spec_is_set_aside_without_affecting_others(bad):
    read = read_spec_list({"pool": {"train": [{"id": "good"}, bad]}}, {})
    assert [(offer.source_id, offer.price) for offer in read.offers] == [("good", None)]
    assert len(read.set_aside) == 1


def test_each_pool_is_a_queue_unless_one_is_chosen(connect):
    rig = connect(pool=None)
    rig.emulator.pools = ["one", "two"]
    rig.emulator.specs = [
        {"id": "s", "name": "half", "price": 0.1, "resourceQuantity": {"cpu": "500m", "shm": "1Gi"}}
    ]
    offers = rig.adapter.specs().offers
    assert [(each.queue, each.price, each.cpu, each.shared_memory_bytes) for each in offers] == [
        (pool, Decimal("0.1"), 0.5, GIB) for pool in ("one", "two")
    ]
    assert [each.queue for each in connect(pool="two").adapter.specs().offers] == ["two"]


def test_a_spec_is_for_the_kinds_whose_lists_contain_it():
    both, deploy = {"id": "both"}, {"id": "deploy"}
    read = read_spec_list({"pool": {"debug": [both], "deploy": [both, deploy]}}, {})
    kinds = {offer.source_id: offer.kinds for offer in read.offers}
    assert kinds == {"both": {"notebook", "service"}, "deploy": {"service"}}


def test_a_card_outside_the_table_keeps_the_memory_in_its_name():
    [offer] = spec_list({"site/gpu": "1"}, **{"site/gpu": "NVIDIA-RTX-A6000-48G"}).offers

    assert (offer.accelerator, offer.card, offer.card_memory_bytes) == ("GPU", "A6000", 48 * 2**30)
