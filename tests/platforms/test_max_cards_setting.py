import pytest

from pcm import InvalidInput
from pcm.config import load_config


def max_cards(tmp_path, text):
    (tmp_path / "pcm.yaml").write_text(
        f"platforms:\n  east:\n    type: local\n    max_cards: {text}\n"
    )
    return load_config(tmp_path / "pcm.yaml").platforms["east"].max_cards


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("64", 64),
        ("'64'", 64),
        ("0", 0),
        ("null", None),
        ("{nvidia-a100: 64, v100: '8'}", {"A100": 64, "V100": 8}),
        ("{4090: 2}", {"RTX4090": 2}),
    ],
)
def test_it_is_a_number_or_a_map_by_card(tmp_path, text, expected):
    assert max_cards(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("-1", "max_cards: must be 0 or more"),
        ("many", "max_cards: .*number"),
        ("[A100]", "max_cards: expected"),
        ("{}", "max_cards: must not be empty"),
        ("{A100: 1.5}", "max_cards.A100: .*number"),
        ("{GPU: 8}", "max_cards.GPU: expected a model of card"),
        ("{A100: 8, a100: 4}", "max_cards.a100: is the same card as A100"),
    ],
)
def test_anything_else_is_refused_with_its_line(tmp_path, text, words):
    with pytest.raises(InvalidInput, match=f"pcm.yaml:4: .*{words}"):
        max_cards(tmp_path, text)
