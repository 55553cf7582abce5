import pytest

from pcm.domain.cards import Card, identify_card, is_match, known_card, similar_cards

GIB = 2**30


@pytest.mark.parametrize(
    ("text", "card"),
    [
        ("A10", Card("A10", "GPU", 24 * GIB)),
        ("a100", Card("A100", "GPU")),
        ("nvidia-a100-80g", Card("A100", "GPU", 80 * GIB)),
        ("NVIDIA A100 80GB PCIe", Card("A100", "GPU", 80 * GIB)),
        ("V100", Card("V100", "GPU")),
        ("Tesla-V100-SXM2-32GB", Card("V100", "GPU", 32 * GIB)),
        ("BI-V100", Card("BI-V100", "ILUVATAR-GPGPU")),
        ("mr_v100", Card("MR-V100", "ILUVATAR-GPGPU")),
        ("Ascend 910B", Card("ASCEND910B", "NPU")),
    ],
)
def test_a_name_tells_the_card_its_maker_and_perhaps_its_memory(text, card):
    assert identify_card(text) == card


@pytest.mark.parametrize("text", ["A1000", "A1", "XV100", "iluvatar-v100", "nvidia", "80g", ""])
def test_part_of_a_name_matches_nothing(text):
    assert known_card(text) is None


def test_a_card_outside_the_table_keeps_its_name():
    assert identify_card(" z100l ") == Card("Z100L")


def test_a_misspelt_card_gets_the_closest_offered_one_first():
    assert similar_cards("a1000", ["A10", "A100", "V100", "BI-V100", "MR-V100"])[0] == "A100"


@pytest.mark.parametrize(
    ("offered", "wanted", "not_wanted"),
    [
        ("NVIDIA-RTX-A6000", "A6000", "6000"),
        ("rtxa6000", "RTX A6000", "A600"),
        ("H100_NVLINK_80GB", "H100", "H10"),
        ("NVIDIA-H100-80GB-HBM3", "h100", "H200"),
        ("NVIDIA-A100-SXM4-40GB", "A100", "A10"),
        ("NVIDIA-A10G", "a10g", "A10"),
        ("NVIDIA-B200", "B200", "B20"),
        ("NVIDIA-GH200-480GB", "GH200", "H200"),
        ("NVIDIA-GeForce-RTX-2080-Ti", "2080ti", "2080"),
        ("NVIDIA-RTX-6000-Ada-Generation", "rtx_6000_ada", "Quadro RTX 6000"),
        ("AMD_Instinct_MI300X_OAM", "MI300X", "MI300"),
        ("Iluvatar-BI-V100", "BI-V100", "V100"),
        ("iluvatar-v100", "iluvatar-v100", "V100"),
        ("NVIDIA-A100-SXM4-40GB-MIG-1g.5gb", "1g.5gb", "A100"),
        ("nvidia_a100_3g.39gb", "A100-MIG-3g.39gb", "H100-3g.39gb"),
    ],
)
def test_makers_and_form_factors_are_dropped_for_any_model(offered, wanted, not_wanted):
    name = identify_card(offered).name

    assert is_match(wanted, name)
    assert not is_match(not_wanted, name)
    assert identify_card(name).name == name


def test_a_card_outside_the_table_still_has_its_family_and_memory():
    assert identify_card("NVIDIA-GH200-96GB") == Card("GH200", "GPU", 96 * GIB)
    assert known_card("NVIDIA-GH200-96GB") is None
