"""A codec for each kind of value but records. Each says how to write, read and describe it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import orjson
from pydantic_core import CoreSchema, SchemaValidator, core_schema

from pcm.domain.json_types.docstrings import docstrings
from pcm.domain.json_types.keys import Form

Schema = dict[str, Any]
Components = dict[str, tuple[object, Schema]]
"""The named schemas, each with the type that it describes."""

_MAX_TEXTS_KEPT = 4096


def unchanged(value: Any) -> Any:
    return value


class Codec(ABC):
    encode: Callable[[Any], Any]
    """Returns a value's JSON form. Containers skip the call if this is `unchanged`."""

    @abstractmethod
    def reader(self) -> CoreSchema:
        """Return the rules by which pydantic turns the JSON form back into a value."""

    @abstractmethod
    def schema(self, components: Components) -> Schema:
        """Return the JSON Schema, and add the named schemas that it refers to."""

    @cached_property
    def validator(self) -> SchemaValidator:
        # An error may be logged, and the input may have a token or a job's `env` in it.
        return SchemaValidator(self.reader(), {"hide_input_in_errors": True})


def then(reader: CoreSchema, convert: Callable[[Any], Any]) -> CoreSchema:
    """Return a reader that passes its result through `convert`."""
    return core_schema.no_info_after_validator_function(convert, reader)


def component(
    components: Components, name: str, annotation: object, build: Callable[[], Schema]
) -> Schema:
    """Add a type's schema under this name unless it is there, and return a reference to it."""
    if name not in components:
        components[name] = annotation, build()
    if (owner := components[name][0]) != annotation:
        raise TypeError(f"{owner} and {annotation} are both named {name}; set __json_name__ on one")
    return {"$ref": f"#/components/schemas/{name}"}


def described(schema: Schema, description: str | None) -> Schema:
    return schema | {"description": description} if description else schema


def json_name(cls: type) -> str:
    """Return the name of a class's schema, which is its own unless it sets `__json_name__`."""
    name: str = vars(cls).get("__json_name__", cls.__name__)
    return name


@dataclass
class Scalar(Codec):
    json_schema: Schema
    core: CoreSchema
    encode: Callable[[Any], Any] = unchanged

    def reader(self) -> CoreSchema:
        return self.core

    def schema(self, components: Components) -> Schema:
        return dict(self.json_schema)


class Choice(Codec):
    """A member of an enumeration."""

    def __init__(self, members: type[StrEnum]) -> None:
        self._members = members
        self.encode = str

    def reader(self) -> CoreSchema:
        return core_schema.enum_schema(self._members, list(self._members), sub_type="str")

    def schema(self, components: Components) -> Schema:
        return component(components, json_name(self._members), self._members, self._definition)

    def _definition(self) -> Schema:
        summary, texts = docstrings(self._members)
        meanings = [f"- `{x}`: {texts[x.name]}" for x in self._members if x.name in texts]
        description = "\n\n".join(filter(None, (summary, "\n".join(meanings))))
        return described({"type": "string", "enum": list(map(str, self._members))}, description)


class Array(Codec):
    """A list, a tuple of any length, or a set. A set is sorted, so that its JSON never varies."""

    def __init__(self, container: type, item: Codec) -> None:
        self._container, self._item = container, item
        write = item.encode
        if container in (set, frozenset):
            self.encode = lambda values: list(map(write, sorted(values)))
        else:
            self.encode = list if write is unchanged else lambda values: list(map(write, values))

    def reader(self) -> CoreSchema:
        return then(core_schema.list_schema(self._item.reader()), self._container)

    def schema(self, components: Components) -> Schema:
        return {"type": "array", "items": self._item.schema(components)}


class Map(Codec):
    """A dictionary whose keys are data."""

    def __init__(self, key: Codec, value: Codec) -> None:
        self._key, self._value = key, value
        write_key, write = key.encode, value.encode
        if write_key is write is unchanged:
            self.encode = dict
        else:
            self.encode = lambda values: {write_key(k): write(v) for k, v in values.items()}

    def reader(self) -> CoreSchema:
        return core_schema.dict_schema(self._key.reader(), self._value.reader())

    def schema(self, components: Components) -> Schema:
        schema = {"type": "object", "additionalProperties": self._value.schema(components) or True}
        names = self._key.schema(components)
        return schema if names == {"type": "string"} else schema | {"propertyNames": names}


class Nullable(Codec):
    def __init__(self, inner: Codec) -> None:
        self.inner = inner
        write = inner.encode
        self.encode = write if write is unchanged else lambda x: None if x is None else write(x)

    def reader(self) -> CoreSchema:
        return core_schema.nullable_schema(self.inner.reader())

    def schema(self, components: Components) -> Schema:
        inner = self.inner.schema(components)
        return {"anyOf": [*inner.get("anyOf", [inner]), {"type": "null"}]}


class Either(Codec):
    """A union, such as `int | Decimal`. Its alternatives must differ in their JSON."""

    def __init__(self, alternatives: Sequence[tuple[type, Codec]]) -> None:
        self._alternatives = alternatives
        self.encode = self._encode

    def _encode(self, value: Any) -> Any:
        for cls, codec in self._alternatives:
            if isinstance(value, cls):
                return codec.encode(value)
        raise TypeError(f"a {type(value).__name__} is none of the types that its field allows")

    def reader(self) -> CoreSchema:
        return core_schema.union_schema([codec.reader() for _, codec in self._alternatives])

    def schema(self, components: Components) -> Schema:
        return {"anyOf": [codec.schema(components) for _, codec in self._alternatives]}


class Converted(Codec):
    """A value that a `Form` shows as one of another type."""

    def __init__(self, form: Form, shown: Codec) -> None:
        self._form, self._shown = form, shown
        convert, write = form.write, shown.encode
        self.encode = convert if write is unchanged else lambda value: write(convert(value))

    def reader(self) -> CoreSchema:
        return then(self._shown.reader(), self._form.read)

    def schema(self, components: Components) -> Schema:
        return self._shown.schema(components)


class WrittenOnce(Codec):
    """An immutable value whose JSON form is its finished text, which only orjson can write."""

    def __init__(self, inner: Codec) -> None:
        self._inner = inner
        # Hashing a value would cost as much as writing it, so it is found by its identity. Each
        # entry keeps its value alive, so that no other object can get the same identity.
        self._texts: dict[int, tuple[object, orjson.Fragment]] = {}
        self.encode = self._encode

    def _encode(self, value: Any) -> orjson.Fragment:
        if (kept := self._texts.get(id(value))) is None:
            if len(self._texts) >= _MAX_TEXTS_KEPT:
                self._texts.clear()
            # orjson allots at least a kilobyte for a result. A copy is only as large as the text.
            text = orjson.dumps(self._inner.encode(value)).decode()
            kept = self._texts[id(value)] = value, orjson.Fragment(text)
        return kept[1]

    def reader(self) -> CoreSchema:
        return self._inner.reader()

    def schema(self, components: Components) -> Schema:
        return self._inner.schema(components)
