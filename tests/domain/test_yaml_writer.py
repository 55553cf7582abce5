from hypothesis import example, given
from hypothesis import strategies as st

from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.fields import is_null
from pcm.domain.parsing.yaml_writer import write_yaml

AWKWARD = [
    "null",
    "~",
    "<<",
    "",
    " ",
    "\n",
    "\r",
    "\t",
    "#",
    ": ",
    "“",
    "：",
    "\xa0",
    "\x85",
    "\ufeff",
]
TEXTS = st.text() | st.lists(st.sampled_from([*AWKWARD, *"a-,{[*&!|'\"\\`"])).map("".join)
TREES = st.recursive(TEXTS, lambda x: st.lists(x) | st.dictionaries(TEXTS, x), max_leaves=8)


def read_back(document, **options):
    return read_tree(write_yaml(document, **options).encode(), "job")


@given(st.dictionaries(TEXTS, TREES, min_size=1, max_size=3))
@example({"command": "echo “a”\n\tb： c\n", "image": "“x”", "<<": "a"})
def test_any_tree_is_read_back_as_it_was(tree):
    assert read_back(tree) == read_back(tree, fast=True) == tree


def test_null_stays_apart_from_the_word():
    tree = read_back({"a": None, "b": "null"})

    assert [is_null(each) for each in tree.values()] == [True, False]


def test_the_text_is_as_a_person_would_write_it():
    document = {"hold": True, "params": {"lr": "1e-4"}, "platforms": ["a", "b"], "setup": "a\nb"}

    assert write_yaml(document) == (
        "hold: true\nparams:\n  lr: 1e-4\nplatforms: [a, b]\nsetup: |-\n  a\n  b\n"
    )
