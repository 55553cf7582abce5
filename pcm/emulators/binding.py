"""Reads requests into dataclasses, called forms, the way a Go server fills its structs.

A field's key is its name in camelCase, or its `metadata["key"]`. Unknown keys are ignored. A
missing key leaves the field's default, null gives the empty value of the field's type, and a value
of the wrong type raises `BindingError`.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NoReturn, TypeVar, get_args, get_origin

_Form = TypeVar("_Form")
_INT64 = range(-(2**63), 2**63)


class BindingError(ValueError):
    """The request is not valid JSON, or one of its values has the wrong type for the form."""


class SnakeCase:
    """The base class of forms whose keys are their field names, unchanged."""


def from_json(form_type: type[_Form], body: bytes) -> _Form:
    document = parse_json(body)
    bound: _Form = _bind(form_type, document)
    return bound


def from_any_case(
    form_type: type[_Form], document: Any, spell: Callable[[str], str] | None = None
) -> _Form:
    """Bind parsed JSON as Go's `encoding/json` does: case is ignored, and the last match counts.

    `spell` returns the key for a field's name. The default is the name in camelCase.
    """
    bound: _Form = _bind(form_type, _normalise_keys(form_type, document, spell or _camel_case))
    return bound


def from_query(form_type: type[_Form], query: Mapping[str, str]) -> _Form:
    return form_type(
        **{
            name: _parse_query_value(kind, query[key])
            for key, name, kind in _wire_fields(form_type)
            if query.get(key)
        }
    )


def to_json(value: Any) -> Any:
    """Return a form as JSON data, the reverse of `from_json`. Empty lists and maps become null."""
    if is_dataclass(value):
        return {key: to_json(getattr(value, name)) for key, name, _ in _wire_fields(type(value))}
    if isinstance(value, list):
        return [to_json(item) for item in value] or None
    if isinstance(value, dict):
        return dict(value) or None
    return value


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body.decode(errors="replace"), parse_constant=_reject_constant)
    except (ValueError, RecursionError) as error:
        raise BindingError("not valid JSON") from error


def _reject_constant(constant: str) -> NoReturn:
    raise ValueError(constant)


def _wire_fields(form_type: Any) -> list[tuple[str, str, Any]]:
    """Return the key, the name and the type of each of a form's fields."""
    spell = str if issubclass(form_type, SnakeCase) else _camel_case
    return [(f.metadata.get("key", spell(f.name)), f.name, f.type) for f in fields(form_type)]


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _normalise_keys(kind: Any, value: Any, spell: Callable[[str], str]) -> Any:
    """Return `value` with its keys, which may be in any case, changed to those `_bind` expects."""
    if get_origin(kind) is list and isinstance(value, list):
        return [_normalise_keys(get_args(kind)[0], item, spell) for item in value]
    if not (is_dataclass(kind) and isinstance(value, dict)):
        return value
    given = {key.lower(): item for key, item in value.items() if item is not None}
    return {
        key: _normalise_keys(field_type, given.get(spell(name).lower()), spell)
        for key, name, field_type in _wire_fields(kind)
    }


def _bind(kind: Any, value: Any) -> Any:
    origin = get_origin(kind)
    if value is None:
        return (origin or kind)()
    if origin is list and isinstance(value, list):
        return [_bind(get_args(kind)[0], item) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: _bind(get_args(kind)[1], item) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return kind(
            **{
                name: _bind(field_type, value[key])
                for key, name, field_type in _wire_fields(kind)
                if key in value
            }
        )
    if type(value) is kind and (kind is not int or value in _INT64):
        return value
    if kind is float and type(value) is int and value in _INT64:
        return float(value)
    raise BindingError(f"a {type(value).__name__} where {kind.__name__} belongs")


def _parse_query_value(kind: Any, text: str) -> Any:
    if kind is str:
        return text
    if kind is int and re.fullmatch(r"[+-]?[0-9]{1,19}", text):
        return _bind(int, int(text))
    if kind is bool and text in ("true", "false"):
        return text == "true"
    if get_origin(kind) is list:
        return [_parse_query_value(get_args(kind)[0], text)]
    raise BindingError(f"text where {kind.__name__} belongs")
