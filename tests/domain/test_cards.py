import pytest

from pcm.domain.cards import Card, identify_card, known_card, similar_cards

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
