"""Describes a JSON value as lines of the surface: one for each key, however deep it lies."""

import json
import re

# The keys of these objects are data, such as the names of a job's parameters.
_DATA_KEYS = re.compile(r"(^|\.)(params|counts|labels|abilities\.kinds|syntax)$")
_TYPES = {
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a number",
}


def key_lines(subject, value):
    """In a path, `[]` is any item of a list and `*` is any key."""
    yield f"{subject}: gives {_TYPES.get(type(value), 'null')}"
    for path, _ in _walk(value):
        if not path.endswith(("[]", "*")):
            yield f"{subject}: has {path}"


def type_lines(subject, value):
    """Give the type of each of an object's own values. A null says nothing about its type."""
    for key, inner in json.loads(json.dumps(value)).items():
        if inner is not None:
            yield f"{subject}: has {key} as {_TYPES[type(inner)]}"


def _walk(value, path=""):
    if isinstance(value, dict):
        is_data = _DATA_KEYS.search(path)
        children = [(f"{path}.{'*' if is_data else k}".lstrip("."), v) for k, v in value.items()]
    else:
        children = [(f"{path}[]", each) for each in value] if isinstance(value, list) else []
    for child_path, child in children:
        yield child_path, child
        yield from _walk(child, child_path)
