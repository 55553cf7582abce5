"""Writes a tree as YAML from which `read_tree` gets the same tree back."""

import re
from collections.abc import Mapping

import yaml

from pcm.domain.parsing.confusables import describe_confusable
from pcm.domain.parsing.fields import is_null

# Without quotes, a reader would take each of these for something other than text.
_NOT_TEXT = ("", "null", "Null", "NULL", "~", "<<")
# YAML counts these as line breaks, and only an escape keeps them as they are.
_ODD_BREAK = re.compile("[\x85\u2028\u2029]")
_LONGEST_INLINE_LIST = 60
_NO_FOLDING = 2**31 - 1
# PyYAML can be built without its dumper in C.
_FAST_DUMPER = getattr(yaml, "CBaseDumper", yaml.BaseDumper)


def write_yaml(document: Mapping[str, object], *, fast: bool = False) -> str:
    """Return a document's text. Numbers and flags will be read back as text, like all scalars.

    With `fast` this is several times as fast, but writes emoji as escapes.
    """
    if not document:
        return ""
    # A base dumper knows no types, so it leaves values such as `1e-4` and `true` unquoted.
    dumper = _FAST_DUMPER if fast else yaml.BaseDumper
    text: str = yaml.serialize(
        _node(document), Dumper=dumper, allow_unicode=True, width=_NO_FOLDING
    )
    return text


def _node(value: object) -> yaml.Node:
    if isinstance(value, Mapping):
        pairs = [(_node(key), _node(each)) for key, each in value.items()]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs)
    if isinstance(value, list | tuple):
        is_flat = all(isinstance(each, str) for each in value)
        inline = is_flat and sum(map(len, value)) <= _LONGEST_INLINE_LIST
        return yaml.SequenceNode("tag:yaml.org,2002:seq", [*map(_node, value)], flow_style=inline)
    if is_null(value):
        # Among `params`, a null is passed on in the spelling that it had.
        return yaml.ScalarNode("tag:yaml.org,2002:str", str(value or "null"))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=_style_of(text))


def _style_of(text: str) -> str | None:
    """Return the style that the text needs. The emitter adds quotes where syntax requires them."""
    if text in _NOT_TEXT or _ODD_BREAK.search(text):
        return '"'
    if "\n" in text:
        return "|"
    return '"' if describe_confusable(text) else None
