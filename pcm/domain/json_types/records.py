"""The codec of a record, which is a JSON object with a fixed set of keys."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_origin

from pydantic_core import CoreSchema, core_schema

from pcm.domain.json_types.codecs import (
    Codec,
    Components,
    Nullable,
    Schema,
    component,
    described,
    then,
    unchanged,
)
from pcm.domain.json_types.docstrings import attribute_docstring, docstrings
from pcm.domain.json_types.keys import Flattened, Key


@dataclass(frozen=True, kw_only=True)
class Member:
    """A declared key, with what the annotations say about its source."""

    key: Key
    codec: Codec
    path: str
    """The attributes that lead from the record to the value, joined by dots."""
    owner: type
    """The class that has the last of those attributes."""
    is_read: bool
    """Whether a field is read back from the key."""
    has_default: bool

    def description(self) -> str | None:
        return self.key.description or attribute_docstring(self.owner, self.path.split(".")[-1])


class Record(Codec):
    def __init__(self, annotation: Any, name: str, declared: Sequence[Member]) -> None:
        self._annotation, self._name, self._declared = annotation, name, declared
        self._cls = get_origin(annotation) or annotation
        self._members = list(self._flatten())
        names = [member.key.name for member in self._members]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise TypeError(f"{self._name} has the key {min(repeated)!r} twice")
        self.encode = _encoder(self._members)

    def _flatten(self) -> Iterator[Member]:
        for member in self._declared:
            if not isinstance(member.key, Flattened):
                yield member
                continue
            inner = member.codec
            if not isinstance(inner, Record) or any(each.key.when for each in inner._members):
                raise TypeError(f"{member.path} cannot be flattened: its keys are not always there")
            for each in inner._members:
                is_read = member.is_read and each.is_read
                yield replace(each, path=f"{member.path}.{each.path}", is_read=is_read)

    def reader(self) -> CoreSchema:
        fields = {
            each.key.name: core_schema.typed_dict_field(
                each.codec.reader(), required=not each.has_default
            )
            for each in self._members
            if each.is_read
        }
        return then(core_schema.typed_dict_schema(fields), self._build)

    def _build(self, values: dict[str, Any]) -> Any:
        """Return the record whose keys have these values, which are already decoded."""
        fields = {}
        for member in self._declared:
            if not member.is_read:
                continue
            if isinstance(member.key, Flattened) and isinstance(member.codec, Record):
                fields[member.path] = member.codec._build(values)
            elif member.key.name in values:
                fields[member.path] = values[member.key.name]
        return self._cls(**fields)

    def schema(self, components: Components) -> Schema:
        return component(
            components, self._name, self._annotation, lambda: self._definition(components)
        )

    def _definition(self, components: Components) -> Schema:
        properties = {
            each.key.name: described(each.codec.schema(components), each.description())
            for each in self._members
        }
        required = [each.key.name for each in self._members if not each.key.when]
        schema = {"type": "object", "properties": properties, "required": required}
        return described(schema, docstrings(self._cls)[0])


def _encoder(members: Sequence[Member]) -> Callable[[Any], dict[str, Any]]:
    """Compile a function such as `lambda record: {"id": record.id, "at": write_1(record.at)}`.

    That is much faster than a loop over the keys. Its source comes only from the declarations.
    """
    namespace: dict[str, Any] = {}
    entries = []
    for number, member in enumerate(members):
        codec, value = member.codec, f"record.{member.path}"
        if codec.encode is not unchanged:
            if isinstance(codec, Nullable):
                codec, value = codec.inner, f"None if {value} is None else write_{number}({value})"
            else:
                value = f"write_{number}({value})"
            namespace[f"write_{number}"] = codec.encode
        entry = f"{member.key.name!r}: {value}"
        if member.key.when:
            namespace[f"when_{number}"] = member.key.when
            entry = f"**({{{entry}}} if when_{number}(record) else {{}})"
        entries.append(entry)
    source = f"lambda record: {{{', '.join(entries)}}}"
    encode: Callable[[Any], dict[str, Any]] = eval(source, namespace)
    return encode
