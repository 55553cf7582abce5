"""Writes a declaration as YAML, so that a small change to the installation makes a small diff."""

import re
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from pcm.domain.declaration.state import Section

# Any other text is quoted, so that no YAML reader takes a name such as `1e3` for a number. PyYAML
# itself quotes words such as `no` and `null`.
_SAFE_UNQUOTED = re.compile(r"[^\W\d][\w.@/+-]*")
# An entry of these sections has a line for each member or spec. Any other entry is one line in
# braces, so that a file that is cut short in the middle of a quota is not valid.
_SEVERAL_LINES = (Section.ORGS, Section.SCENES)


def to_yaml(declaration: Mapping[str, list[dict[str, Any]]]) -> str:
    """Return the text of a declaration that `state.export` made."""
    sections = [
        (_node(name, 0), _node(entries, 3 if name in _SEVERAL_LINES else 1))
        for name, entries in declaration.items()
    ]
    root = yaml.MappingNode("tag:yaml.org,2002:map", sections)
    text: str = yaml.serialize(root, allow_unicode=True, width=sys.maxsize)
    return text


def _node(value: object, open_levels: int) -> yaml.Node:
    """Return a value's node. Its outer `open_levels` have a line for each item."""
    on_one_line, inner = open_levels <= 0, open_levels - 1
    match value:
        case dict():
            pairs = [(_node(key, 0), _node(each, inner)) for key, each in value.items()]
            return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=on_one_line)
        case list():
            items = [_node(each, inner) for each in value]
            return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=on_one_line)
        case str():
            style = None if _SAFE_UNQUOTED.fullmatch(value) else '"'
            return yaml.ScalarNode("tag:yaml.org,2002:str", value, style=style)
    # What is left is a bool or an int, and YAML's tags have the same names.
    return yaml.ScalarNode(f"tag:yaml.org,2002:{type(value).__name__}", str(value).lower())
