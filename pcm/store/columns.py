"""Column types that store the domain's values in the same way on PostgreSQL and SQLite."""

import json
import logging
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

from pcm.domain import money
from pcm.domain.reasons import Code, Reason

log = logging.getLogger(__name__)

# SQLite numbers rows by itself only for a key declared as exactly INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


class UtcDateTime(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Interval(TypeDecorator[timedelta]):
    """Microseconds."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: timedelta | None, dialect: Dialect) -> int | None:
        return None if value is None else value // timedelta(microseconds=1)

    def process_result_value(self, value: int | None, dialect: Dialect) -> timedelta | None:
        return None if value is None else timedelta(microseconds=value)


class Money(TypeDecorator[Decimal]):
    """Millionths."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else int(money.rounded(value) / money.MILLIONTH)

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else value * money.MILLIONTH


class SafeText(TypeDecorator[str]):
    """Text from outside, less the NULs and lone surrogates that a database would refuse."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class Choice(TypeDecorator[StrEnum]):
    """An enumeration's member, as plain text.

    A new member needs a migration, even an empty one: an older program raises on reading it, and
    only the schema's revision keeps that program away.
    """

    impl = Text
    cache_ok = True

    def __init__(self, members: type[StrEnum]) -> None:
        super().__init__()
        self.members = members

    def process_bind_param(self, value: StrEnum | None, dialect: Dialect) -> str | None:
        return value and str(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> StrEnum | None:
        return None if value is None else self.members(value)


class TypedJson(TypeDecorator[Any]):
    """A typed value as JSON text. A change to its fields or their members needs a migration.

    With a `stand_in`, a damaged text reads as that, and does not fail the rows that come with it.
    """

    impl = Text
    cache_ok = True

    def __init__(self, value_type: Any, stand_in: Any = None) -> None:
        super().__init__()
        self.value_type = value_type
        self._stand_in = stand_in

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        if value is None:
            return None
        codec = _codec(self.value_type)
        try:
            return codec.dump_json(value).decode()
        except ValueError:
            # A platform's words may hold a lone surrogate, which UTF-8 cannot.
            plain = codec.dump_python(value)
            text = json.dumps(plain, ensure_ascii=False, default=_to_plain)
            return text.encode(errors="replace").decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self._read(value)

    def _read(self, text: str) -> Any:
        try:
            return _unpacked(self.value_type, text)
        except ValidationError:
            if self._stand_in is None:
                raise
            _report_once(text)
            return self._stand_in


ReasonJson = TypedJson(Reason, Reason(Code.INTERNAL_ERROR, "the stored reason cannot be read"))


@lru_cache(maxsize=1024)
def _report_once(text: str) -> None:
    log.error("a stored value cannot be read, so a stand-in takes its place: %.200r", text)


@lru_cache(maxsize=1024)
def _unpacked(value_type: Any, text: str) -> Any:
    """The values are frozen, and thousands of attempts have the same spec."""
    return _codec(value_type).validate_json(text)


def _to_plain(value: object) -> object:
    return _codec(Any).dump_python(value, mode="json")


@cache
def _codec(value_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)
