"""The pydantic types for values in job documents, configuration files and other input.

Scalars from a file arrive as the text that was typed, and scalars from a Python mapping arrive as
Python values. Each type here accepts both. The types that may contain a secret never repeat the
value in an error.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path, PurePath
from typing import Annotated, Any, TypeVar
from urllib.parse import SplitResult, urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)

from pcm.domain import money, quantities
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion
from pcm.domain.parsing.tree import Null

T = TypeVar("T")

MAX_COUNT = 2**31 - 1
MAX_LABEL_LENGTH = 255

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
# Control characters, line separators, and the marks that reverse text on a screen.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,30})(?:\.0*)?")
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


class Form(BaseModel):
    """The base class for a mapping that a person wrote.

    An unknown key is an error, and a null value counts as not given.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True
    )

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _check_keys_and_drop_nulls(cls, data: Any) -> Any:
        if type(data) is not dict and isinstance(data, cls):
            return data
        known = _key_names(cls)
        given = {}
        for key, value in as_mapping(data).items():
            if key not in known:
                raise FieldError(f"unknown key; {suggestion(key, cls.key_names())}", key)
            if not is_null(value):
                given[key] = value
        return given


@cache
def _key_names(form: type[Form]) -> frozenset[str]:
    return frozenset(form.key_names())


def is_null(value: object) -> bool:
    """Return whether the value is None, or an unquoted `null` or `~` from a file."""
    return value is None or type(value) is Null


def as_mapping(value: object) -> Mapping[str, object]:
    """Return the value as a mapping with text keys. A YAML key with nothing under it gives `{}`."""
    if isinstance(value, str) and not value:
        return {}
    if not isinstance(value, dict | Mapping):
        raise ValueError("expected a mapping, with entries such as name: value")
    for key in value:
        if not isinstance(key, str):
            raise ValueError(f"keys must be text, not {type(key).__name__}")
    return value


def as_text(value: object) -> str:
    """Return a single value as text: exactly as it was typed, or as Python prints it."""
    if isinstance(value, str | PurePath):
        text = str(value)
        if (not text.isascii() or "\0" in text) and _UNSTORABLE.search(text):
            raise ValueError("must not contain NUL or half of a surrogate pair")
        return text
    if isinstance(value, int):
        if value.bit_length() > 1024:
            raise ValueError("is too large a number")
    elif not isinstance(value, float | Decimal):
        raise ValueError(f"expected a single value, not {_describe_type(value)}")
    elif not Decimal(value).is_finite():
        raise ValueError("must be a finite number")
    return str(value)


def as_line(value: object) -> str:
    """Return one line of text that is not empty, without the spaces around it."""
    if isinstance(value, bool):
        raise ValueError("expected text, not true or false")
    text = as_text(value).strip()
    if not text or is_null(value):
        raise ValueError("must not be empty")
    if not text.isprintable() and _CONTROL.search(text):
        raise ValueError("must be one line, with no control characters")
    return text


def as_label(value: object) -> str:
    """Return one line of text that is short enough to be a name."""
    text = as_line(value)
    if len(text) > MAX_LABEL_LENGTH:
        raise ValueError(f"is longer than {MAX_LABEL_LENGTH} characters")
    return text


def as_exact_label(value: object) -> str:
    """Return a name that another system vouches for. Trimming it would merge two people's names."""
    if (text := as_label(value)) != str(value):
        raise ValueError("must not start or end with a space")
    return text


def parsed_by(parse: Callable[[str], T]) -> BeforeValidator:
    """Return a validator that passes the value's text to `parse`."""
    return BeforeValidator(lambda value: parse(as_text(value)))


@dataclass(frozen=True)
class OneOf(BeforeValidator):
    """The validator that `one_of` makes. It keeps the allowed spellings for the JSON Schema."""

    spellings: tuple[str, ...] = ()


def one_of(choices: Mapping[str, T]) -> BeforeValidator:
    """Return a validator that maps a key of `choices`, in any letter case, to its value."""
    by_spelling = {spelling.casefold(): choice for spelling, choice in choices.items()}

    def choose(value: object) -> T:
        text = as_line(value)
        if text.casefold() not in by_spelling:
            raise ValueError(f"{quoted(text)} is unknown; {suggestion(text, choices)}")
        return by_spelling[text.casefold()]

    return OneOf(choose, spellings=tuple(choices))


def resolve_relative_to_file(path: str, info: ValidationInfo) -> Path:
    """Resolve a path against the folder of the file that contains it.

    That folder is `folder` in the validation context.
    """
    try:
        return Path((info.context or {}).get("folder", "."), Path(path).expanduser())
    except RuntimeError:
        raise ValueError("the home folder that ~ stands for is unknown") from None


def split_url(text: str) -> SplitResult:
    """Call `urlsplit`, but raise errors that do not quote the URL, which may contain a password."""
    try:
        parts = urlsplit(text)
        _ = parts.port
    except ValueError:
        raise ValueError(
            "the host or port is not valid; in a password, write / ? # [ ] as %2F %3F %23 %5B %5D"
        ) from None
    return parts


def _describe_type(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        shape = "a mapping" if isinstance(value, Mapping) else "a list"
        return f"{shape}; put it in quotes if it is text"
    return "null" if value is None else type(value).__name__


def as_count(value: object) -> int:
    text = as_text(value).strip()
    match = _WHOLE_NUMBER.fullmatch(text)
    if not match:
        raise ValueError(f"{quoted(text)} is not a whole number")
    count = int(match[1])
    if abs(count) > MAX_COUNT:
        raise ValueError(f"{count} is out of range")
    return count


def as_flag(value: object) -> bool:
    text = as_text(value)
    flag = _FLAGS.get(text.strip().lower())
    if flag is None:
        raise ValueError(f"{quoted(text)} is not true or false")
    return flag


def as_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        value = quantities.format_duration(max(value, timedelta(0)))
    duration = quantities.parse_duration(as_text(value))
    if not duration:
        raise ValueError("must be longer than zero")
    return duration


def _as_url(value: object) -> str:
    text = as_line(value)
    parts = split_url(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in text:
        raise ValueError("expected an address that starts with http:// or https://, with no spaces")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("the address must have no user, password, query or fragment")
    return parts.geturl().rstrip("/")


Text = Annotated[str, BeforeValidator(as_line)]
Label = Annotated[str, BeforeValidator(as_label)]
Flag = Annotated[bool, BeforeValidator(as_flag)]
Count = Annotated[int, BeforeValidator(as_count)]
Url = Annotated[str, BeforeValidator(_as_url)]
FilePath = Annotated[
    Path, BeforeValidator(lambda value, info: resolve_relative_to_file(as_line(value), info))
]
Amount = Annotated[Decimal, parsed_by(money.parse_amount)]
Cores = Annotated[float, parsed_by(quantities.parse_cores)]
Rate = Annotated[float, parsed_by(quantities.parse_rate)]
Size = Annotated[int, parsed_by(quantities.parse_bytes), PlainSerializer(quantities.format_bytes)]
Duration = Annotated[
    timedelta, BeforeValidator(as_duration), PlainSerializer(quantities.format_duration)
]
