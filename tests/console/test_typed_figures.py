import pytest

from pcm.server.console import typed_figures


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("\u3000１２。５\u200b", "12.5"),
        ("1,234,567.89", "1234567.89"),
        ("１，０００", "1000"),
        ("12\u202f500", "12500"),
    ],
)
def test_a_figure_with_one_meaning_is_tidied(typed, read):
    assert typed_figures.ungrouped(typed) == read


@pytest.mark.parametrize("typed", ["1,5", "0,125", "1.000,50", "1 000,500", "12 34", "2²"])
def test_a_doubtful_figure_is_left_for_the_parser_to_refuse(typed):
    assert typed_figures.ungrouped(typed) == typed


def test_ids_are_split_at_any_separator():
    assert typed_figures.ids(" #1，２、sweep-a;b\tc,") == ["1", "2", "sweep-a", "b", "c"]
