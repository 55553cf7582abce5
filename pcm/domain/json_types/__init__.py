"""The JSON of what callers see: how it is written, how it is read back, and its schema.

All three follow from a dataclass's fields. A class whose JSON is not simply one key for each field
says how it differs in `_json_keys`, with the declarations in `keys.py`.

pydantic's decorators and annotations are not used for this, because several of these classes are
also stored through pydantic, in a form that differs from their JSON and must not change.
"""

from collections.abc import Sequence
from functools import cache
from types import EllipsisType
from typing import TYPE_CHECKING, Any, ClassVar

from pcm.domain.json_types.keys import Key

if TYPE_CHECKING:
    from pcm.domain.json_types.codecs import Codec, Components, Schema


class JsonRecord:
    """Gives a frozen dataclass `to_json`."""

    _json_keys: ClassVar[tuple[str | Key | EllipsisType, ...]] = ()
    """The keys in order. A name is a field that is shown as usual.

    Fields that are not listed go where `...` is, or else at the end.
    """

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = encode(type(self), self)
        return data


def encode(annotation: Any, value: Any) -> Any:
    """Return the JSON form of a value whose type is `annotation`, such as `list[Job]`."""
    return _codec(annotation).encode(value)


def encode_for_orjson(annotation: Any, value: Any) -> Any:
    """Encode a value faster than `encode` does, in a form that only `orjson.dumps` can write.

    Like that function, this raises `orjson.JSONEncodeError` for a value that orjson refuses.
    """
    return _codec(annotation, for_orjson=True).encode(value)


def decode(annotation: Any, data: Any) -> Any:
    """Return the value of this type that has this JSON form, or raise `ValueError`.

    Unknown keys are ignored, and a field that has a default may be missing. So the writer may be of
    another release than the reader.
    """
    return _codec(annotation).validator.validate_python(data)


def schemas(annotations: Sequence[Any]) -> "tuple[list[Schema], dict[str, Schema]]":
    """Return each type's JSON Schema, and by name the OpenAPI components that they refer to."""
    components: Components = {}
    roots = [_codec(annotation).schema(components) for annotation in annotations]
    return roots, {name: schema for name, (_, schema) in sorted(components.items())}


@cache
def _codec(annotation: Any, *, for_orjson: bool = False) -> "Codec":
    # `import pcm` loads this module, and should not wait for pydantic.
    from pcm.domain.json_types.lookup import codec_for

    return codec_for(annotation, for_orjson)
