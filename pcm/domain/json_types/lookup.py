"""Finds the codec for a type annotation."""

import dataclasses
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from functools import cache, partial, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from pydantic_core import core_schema, to_jsonable_python

from pcm.domain.events import format_time
from pcm.domain.json_types.codecs import (
    Array,
    Choice,
    Codec,
    Converted,
    Either,
    Map,
    Nullable,
    Scalar,
    WrittenOnce,
    json_name,
    then,
)
from pcm.domain.json_types.keys import Derived, Key, Omitted, Shared
from pcm.domain.json_types.records import Member, Record
from pcm.domain.money import format_amount

_AMOUNT = r"^-?[0-9]+(\.[0-9]+)?$"
_SCALARS: dict[Any, Codec] = {
    Any: Scalar({}, core_schema.any_schema()),
    NoneType: Scalar({"type": "null"}, core_schema.none_schema()),
    bool: Scalar({"type": "boolean"}, core_schema.bool_schema()),
    int: Scalar({"type": "integer"}, core_schema.int_schema()),
    float: Scalar({"type": "number"}, core_schema.float_schema()),
    str: Scalar({"type": "string"}, core_schema.str_schema()),
    Decimal: Scalar(
        {"type": "string", "pattern": _AMOUNT},
        then(core_schema.str_schema(pattern=_AMOUNT), Decimal),
        format_amount,
    ),
    datetime: Scalar(
        {"type": "string", "format": "date-time"},
        then(core_schema.datetime_schema(tz_constraint="aware"), lambda at: at.astimezone(UTC)),
        format_time,
    ),
    timedelta: Scalar(
        {"type": "string", "format": "duration"}, core_schema.timedelta_schema(), to_jsonable_python
    ),
}


@cache
def codec_for(annotation: Any, for_orjson: bool = False) -> Codec:
    """Return the codec for a type, or raise `TypeError` if the type has no JSON form.

    With `for_orjson`, it encodes the values of `Shared` keys as their finished text.
    """
    codec_of = partial(codec_for, for_orjson=for_orjson)
    cls, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if scalar := _SCALARS.get(NoneType if annotation is None else annotation):
        return scalar
    if isinstance(annotation, TypeVar):
        return Scalar({}, core_schema.any_schema(), _encode_by_class)
    if cls in (Union, UnionType):
        if NoneType in arguments:
            return Nullable(codec_of(reduce(or_, (x for x in arguments if x is not NoneType))))
        return Either([(get_origin(each) or each, codec_of(each)) for each in arguments])
    if cls is Literal:
        return Scalar({"enum": list(arguments)}, core_schema.literal_schema(list(arguments)))
    if arguments and (cls in (list, set, frozenset, Sequence) or arguments[1:] == (...,)):
        return Array(list if cls is Sequence else cls, codec_of(arguments[0]))
    if arguments and cls in (dict, Mapping):
        return Map(*map(codec_of, arguments))
    if isinstance(cls, type) and issubclass(cls, StrEnum):
        return Choice(cls)
    if isinstance(cls, type) and (dataclasses.is_dataclass(cls) or issubclass(cls, BaseModel)):
        return Record(annotation, _name(annotation), _members(annotation, for_orjson))
    raise TypeError(f"{annotation} has no JSON form")


def _encode_by_class(value: Any) -> Any:
    """Encode an item for a generic record's `to_json`, which does not know the type's arguments."""
    cls: type = type(value)
    return codec_for(cls).encode(value)


def _name(annotation: Any) -> str:
    """Return the name of a type's schema, such as `JobPage` for `Page[Job]`."""
    name = json_name(get_origin(annotation) or annotation)
    return "".join(map(_name, get_args(annotation))) + name[0].upper() + name[1:]


def _members(annotation: Any, for_orjson: bool) -> list[Member]:
    """Return a record's keys in order: those in `_json_keys`, and one for each other field."""
    cls = get_origin(annotation) or annotation
    has_default = _fields(cls)
    keys = [Key(x) if isinstance(x, str) else x for x in getattr(cls, "_json_keys", ())]
    shared = {key.name: key for key in keys if isinstance(key, Shared)}
    keys = [key for key in keys if not isinstance(key, Shared)]
    listed = {key.source for key in keys if isinstance(key, Key) and not isinstance(key, Derived)}
    rest = keys.index(...) if ... in keys else len(keys)
    keys[rest : rest + 1] = [shared.get(x) or Key(x) for x in has_default if x not in listed]

    members = []
    for key in (key for key in keys if not isinstance(key, Omitted)):
        owner = source_type = annotation
        for name in key.source.split("."):
            owner, source_type = source_type, _attribute_type(source_type, name)
        members.append(
            Member(
                key=key,
                codec=_key_codec(key, source_type, for_orjson),
                path=key.source,
                owner=get_origin(owner) or owner,
                is_read=key.source in has_default and not isinstance(key, Derived),
                has_default=has_default.get(key.source, False),
            )
        )
    return members


def _fields(cls: Any) -> dict[str, bool]:
    """Return the names of a record's fields, each with whether it has a default."""
    if issubclass(cls, BaseModel):
        return {name: not field.is_required() for name, field in cls.model_fields.items()}
    return {
        field.name: not (field.default is field.default_factory is dataclasses.MISSING)
        for field in dataclasses.fields(cls)
    }


def _attribute_type(annotation: Any, name: str) -> Any:
    """Return the type of a field or a property, with a generic record's arguments filled in."""
    cls = get_origin(annotation) or annotation
    attribute = getattr(cls, name, None)
    if isinstance(attribute, property):
        found = get_type_hints(attribute.fget)["return"]
    else:
        found = _field_types(cls)[name]
    given = dict(zip(getattr(cls, "__parameters__", ()), get_args(annotation), strict=False))
    if isinstance(found, TypeVar):
        return given.get(found, found)
    variables = getattr(found, "__parameters__", ()) if given and get_args(found) else ()
    return found[tuple(given[each] for each in variables)] if variables else found


@cache
def _field_types(cls: Any) -> dict[str, Any]:
    if issubclass(cls, BaseModel):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    return get_type_hints(cls)


def _key_codec(key: Key, source_type: Any, for_orjson: bool) -> Codec:
    if for_orjson and isinstance(key, Shared):
        return WrittenOnce(_key_codec(key, source_type, for_orjson=False))
    if key.form is None:
        return codec_for(source_type, for_orjson)
    converted = Converted(key.form, codec_for(key.form.shown_as))
    is_union = get_origin(source_type) in (Union, UnionType)
    return Nullable(converted) if is_union and NoneType in get_args(source_type) else converted
