"""The types of value in the files that people write.

A file's scalars arrive as the text that was typed, and a mapping's as Python values.
Each type here takes both.
"""

from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, ValidationInfo

from pcm.domain import money, quantities

T = TypeVar("T")


class Form(BaseModel):
    """A mapping that a person wrote, in which an unknown key is a mistake."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True
    )


def as_text(value: object) -> str:
    if not isinstance(value, str | int | float | Decimal):
        raise ValueError("expected a single value")
    return str(value)


def parsed_by(parse: Callable[[str], T]) -> BeforeValidator:
    return BeforeValidator(lambda value: parse(as_text(value)))


def beside_file(path: str, info: ValidationInfo) -> Path:
    """A path in a file is relative to that file's folder, given as the context's `folder`."""
    return Path((info.context or {}).get("folder", "."), Path(path).expanduser())


def _duration(value: object) -> timedelta:
    duration = value if isinstance(value, timedelta) else quantities.parse_duration(as_text(value))
    if duration <= timedelta(0):
        raise ValueError("must be longer than zero")
    return duration


def _url(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected an address that starts with http:// or https://")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("the address must have no user, password, query or fragment")
    return parts.geturl().rstrip("/")


Text = Annotated[str, parsed_by(str.strip)]
Flag = bool
Count = int
Url = Annotated[str, parsed_by(_url)]
FilePath = Annotated[Path, BeforeValidator(lambda value, info: beside_file(str(value), info))]
Amount = Annotated[Decimal, parsed_by(money.parse_amount)]
Cores = Annotated[float, parsed_by(quantities.parse_cores)]
Rate = Annotated[float, parsed_by(quantities.parse_rate)]
Size = Annotated[int, parsed_by(quantities.parse_bytes), PlainSerializer(quantities.format_bytes)]
Duration = Annotated[
    timedelta, BeforeValidator(_duration), PlainSerializer(quantities.format_duration)
]
