"""The JSON of the records that callers see."""

from dataclasses import fields
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pcm.domain.money import format_amount


class JsonRecord:
    """Gives a frozen dataclass its JSON, which has a key for each field."""

    def to_json(self) -> dict[str, Any]:
        record: Any = self
        return {each.name: _as_json(getattr(self, each.name)) for each in fields(record)}


def _as_json(value: object) -> object:
    match value:
        case datetime():
            return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        case Decimal():
            return format_amount(value)
        case str():
            return str(value)
        case tuple() | list():
            return [_as_json(each) for each in value]
        case frozenset():
            return [_as_json(each) for each in sorted(value)]
    return value.to_json() if hasattr(value, "to_json") else value
