import pytest

from pcm import InvalidInput
from pcm.cli import options


def test_a_pair_is_split_at_its_first_equals_sign_and_may_be_repeated():
    assert options.parse_pairs("--detail", "KEY=VALUE", ["a=b=c", "d=e", "d=e"]) == {
        "a": "b=c",
        "d": "e",
    }


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        (["a"], "expected KEY=VALUE"),
        (["a="], "expected KEY=VALUE"),
        (["=b"], "expected KEY=VALUE"),
        (["a=b", "a=c"], "two values"),
    ],
)
def test_half_a_pair_or_a_contradiction_is_refused(entries, words):
    with pytest.raises(InvalidInput, match=f"--detail: .*{words}"):
        options.parse_pairs("--detail", "KEY=VALUE", entries)
