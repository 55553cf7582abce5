import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing import yaml_parser
from pcm.domain.parsing.documents import read_tree

seeded = settings(derandomize=True, deadline=None, database=None)

TEXT = "name: 训练😀\ncommand: |\n  a\n  b\n"
TREE = {"name": "训练😀", "command": "a\nb\n"}


@pytest.fixture(params=["libyaml", "python"])
def either_parser(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(yaml_parser, "_LOADER", yaml.BaseLoader)


def read(text, source="f.yaml"):
    return read_tree(text.encode() if isinstance(text, str) else text, source)


def refusal(text, source="f.yaml"):
    with pytest.raises(InvalidInput) as caught:
        read(text, source)
    return str(caught.value)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_encodings_and_line_ends_read_as_the_clean_file(encoding, newline):
    assert read(TEXT.replace("\n", newline).encode(encoding)) == TREE


def test_gbk_is_named():
    message = refusal("a: b\nname: 训练".encode("gbk"))
    assert message.startswith("f.yaml:2: this is not UTF-8 text (it may be GBK")


def test_stray_document_marks_are_harmless():
    assert read(f"---\n{TEXT}---\n# end\n") == TREE


def test_json_keeps_spellings_through_tabs_and_surrogate_pairs():
    text = '{\n\t"a":\t[1.50, 1E3, true, null],\n\t"b": "\\ud83d\\ude00\\/"\n}'
    assert read(text, "-") == {"a": ["1.50", "1E3", "true", "null"], "b": "😀/"}


def test_a_merge_yields_to_own_keys_and_then_to_the_first_source(either_parser):
    tree = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  w: 0\n  <<: [*a, *b]\n  x: 3\n")
    assert list(tree["c"].items()) == [("w", "0"), ("x", "3"), ("y", "1"), ("z", "2")]


def test_chinese_punctuation_inside_a_value_is_text():
    assert read("name: 实验：第“一”次，好") == {"name": "实验：第“一”次，好"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a:\n\tb: hunter2", 2, "tab"),
        ("a: 1\n---\na: hunter2", 3, "second YAML document"),
        ("a:\n  b: 1\n  b: hunter2", 3, "a.b: repeated key; it is also on line 2"),
        ("a: “hunter2”", 1, "curly quote"),
        ("a: 1\nb：hunter2\nc: 1", 2, "full-width colon"),
        ("a：hunter2\nc: 1", 1, "full-width colon"),
        ("image:\n  east：hunter2", 2, "full-width colon"),
        ("a:\n\u3000b: hunter2", 2, "full-width space"),
        ("a: 1\nb:hunter2\nc: 1", 2, "space after the colon"),
        ("a: 1\nb=hunter2\nc: 1", 2, "not name=value"),
        ("a: {b: x,hunter2}", 1, "contains a comma"),
        ("a: {b: ${hunter2}}", 1, "quote ${...}"),
        ("a: 1\nb: echo hunter2: x", 2, "contains a colon"),
        ("a: 'hunter2\nb: 1", 1, "quote is not closed"),
        ('a: "C:\\hunter2"', 1, "backslash"),
        ("a: *hunter2", 1, "starts with *"),
        ("a: &hunter2", 1, "starts with &"),
        ("a: !hunter2", 1, "starts with !"),
        ("a: @hunter2", 1, "starts with a symbol"),
        ("a: {{hunter2}: 1}", 1, "no value"),
        ("[hunter2]: 1", 1, "key must be text"),
        ("a: &a [*a]", 1, "no anchor"),
        ("a:\n  <<: hunter2", 2, "<< takes a mapping"),
        ("\n```yaml\na: hunter2\n```", 2, "Markdown fence"),
        ("a: 1\nb: hunter2\0", 2, "U+0000"),
    ],
)
def test_bad_yaml_names_its_line_and_cause_and_no_value(either_parser, text, line, cause):
    message = refusal(text)
    assert message.startswith(f"f.yaml:{line}: ")
    assert cause in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1,\n"a": 2}', "a: repeated key"),
        ('{\n"a": 1 // one\n}', "no comments"),
        ('{\n"a": 1,}', "remove the comma"),
        ('{\n"a": “b”}', "curly quote"),
        ('{\n"a": "C:\\data"}', "backslash"),
        ('{"a": 1}\n{"a": 2}', "one document"),
        ('{\n"a": 1', "ends too soon"),
    ],
)
def test_bad_json_names_its_line_and_cause(text, cause):
    message = refusal(text, "f.json")
    assert message.startswith("f.json:2: ")
    assert cause in message


def test_a_file_may_be_exactly_one_mebibyte():
    text = "a: " + "x" * (2**20 - 3)
    assert len(read(text)["a"]) == 2**20 - 3
    assert refusal(text + "x") == "f.yaml: the document is larger than 1 MiB"


@pytest.mark.parametrize("core", ["1", "yaml"])
def test_nesting_may_be_32_deep(core):
    assert str(read("[" * 32 + core + "]" * 32)).count("[") == 32
    assert "more than 32 deep" in refusal("[" * 33 + core + "]" * 33)
    assert "more than 32 deep" in refusal("[" * 100_000 + core)


def test_aliases_count_towards_size_and_depth():
    wide = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12)]
    deep = [f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(40)]
    assert "once its aliases are expanded" in refusal("\n".join(["a0: &a0 x", *wide]))
    assert "more than 32 deep" in refusal("\n".join(["a0: &a0 x", *deep]))


texts = st.text(st.characters(codec="utf-8"), max_size=8)
trees = st.dictionaries(
    texts,
    st.recursive(texts, lambda t: st.lists(t) | st.dictionaries(texts, t), max_leaves=6),
    max_size=4,
)


@seeded
@given(trees, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_round_trips(tree, indent, escaped):
    assert read(json.dumps(tree, indent=indent, ensure_ascii=escaped), "f.json") == tree


@seeded
@given(trees, st.booleans())
def test_yaml_round_trips(tree, flow):
    assert read(yaml.safe_dump(tree, default_flow_style=flow)) == tree
