"""Reads requests into dataclasses the way a Go server fills its structs.

Keys are the camelCase of the field names, or a field's `metadata["key"]`. Unknown keys are
ignored, null and absence leave the default, and a value of the wrong type is an error.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NoReturn, TypeVar, get_args, get_origin

_Shape = TypeVar("_Shape")
_INT64 = range(-(2**63), 2**63)


class BindingError(ValueError):
    """The request does not have the shape's types."""


class SnakeCase:
    """The base of shapes whose keys are their field names as they stand."""


def from_json(shape: type[_Shape], body: bytes) -> _Shape:
    document = parse_json(body)
    bound: _Shape = _bind(shape, document)
    return bound


def from_any_case(
    shape: type[_Shape], document: Any, spell: Callable[[str], str] | None = None
) -> _Shape:
    """Bind parsed JSON as `encoding/json` does: case is ignored, and the last match counts.

    `spell` gives the key for a field's name, where that is not its camelCase.
    """
    bound: _Shape = _bind(shape, _respelt(shape, document, spell or _camel_case))
    return bound


def from_query(shape: type[_Shape], query: Mapping[str, str]) -> _Shape:
    return shape(
        **{name: _parse(kind, query[key]) for key, name, kind in _keys(shape) if query.get(key)}
    )


def to_json(value: Any) -> Any:
    """The reverse of `from_json`. As in Go, empty lists and maps become null."""
    if is_dataclass(value):
        return {key: to_json(getattr(value, name)) for key, name, _ in _keys(type(value))}
    if isinstance(value, list):
        return [to_json(item) for item in value] or None
    if isinstance(value, dict):
        return dict(value) or None
    return value


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body.decode(errors="replace"), parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        raise BindingError("not valid JSON") from error


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)


def _keys(shape: Any) -> list[tuple[str, str, Any]]:
    spell = str if issubclass(shape, SnakeCase) else _camel_case
    return [(f.metadata.get("key", spell(f.name)), f.name, f.type) for f in fields(shape)]


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _respelt(kind: Any, value: Any, spell: Callable[[str], str]) -> Any:
    if get_origin(kind) is list and isinstance(value, list):
        return [_respelt(get_args(kind)[0], item, spell) for item in value]
    if not (is_dataclass(kind) and isinstance(value, dict)):
        return value
    given = {key.lower(): item for key, item in value.items() if item is not None}
    return {key: _respelt(t, given.get(spell(name).lower()), spell) for key, name, t in _keys(kind)}


def _bind(kind: Any, value: Any) -> Any:
    origin = get_origin(kind)
    if value is None:
        return (origin or kind)()
    if origin is list and isinstance(value, list):
        return [_bind(get_args(kind)[0], item) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: _bind(get_args(kind)[1], item) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return kind(**{name: _bind(t, value[key]) for key, name, t in _keys(kind) if key in value})
    if type(value) is kind and (kind is not int or value in _INT64):
        return value
    if kind is float and type(value) is int and value in _INT64:
        return float(value)
    raise BindingError(f"a {type(value).__name__} where {kind.__name__} belongs")


def _parse(kind: Any, text: str) -> Any:
    if kind is str:
        return text
    if kind is int and re.fullmatch(r"[+-]?[0-9]{1,19}", text):
        return _bind(int, int(text))
    if kind is bool and text in ("true", "false"):
        return text == "true"
    if get_origin(kind) is list:
        return [_parse(get_args(kind)[0], text)]
    raise BindingError(f"text where {kind.__name__} belongs")
