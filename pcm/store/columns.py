"""Column types that store the domain's values in the same way on PostgreSQL and SQLite."""

import json
import logging
from collections.abc import Callable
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

# An auto-incrementing key. SQLite generates values only for a key declared as exactly INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


class UtcDateTime(TypeDecorator[datetime]):
    """A time that is stored in UTC and is always read back with its time zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Any:
        # Every transaction on PostgreSQL sets its time zone to UTC, so its times need no work.
        is_postgres = dialect.name == "postgresql"
        return None if is_postgres else super().result_processor(dialect, coltype)


class Interval(TypeDecorator[timedelta]):
    """A duration, stored as a whole number of microseconds."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: timedelta | None, dialect: Dialect) -> int | None:
        return None if value is None else value // timedelta(microseconds=1)

    def process_result_value(self, value: int | None, dialect: Dialect) -> timedelta | None:
        return None if value is None else timedelta(microseconds=value)


class Money(TypeDecorator[Decimal]):
    """An amount of money, stored as a whole number of millionths."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else int(money.rounded(value) / money.MILLIONTH)

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else value * money.MILLIONTH


class SafeText(TypeDecorator[str]):
    """Text from outside PCM. NULs and lone surrogates, which databases refuse, are replaced."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if not value or (value.isascii() and "\0" not in value):
            return value
        return value.replace("\0", "\ufffd").encode(errors="replace").decode()


class Choice(TypeDecorator[StrEnum]):
    """A member of an enumeration, stored as plain text.

    Adding a member requires a migration, even an empty one. An older version of PCM would raise on
    reading the new member, and only a new schema revision stops that version from using the
    database.
    """

    impl = Text
    cache_ok = True

    def __init__(self, members: type[StrEnum]) -> None:
        super().__init__()
        self.members = members

    def process_bind_param(self, value: StrEnum | None, dialect: Dialect) -> str | None:
        return value and str(value)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[str | None], Any]:
        return cache(lambda value: None if value is None else self.members(value))


class TypedJson(TypeDecorator[Any]):
    """A typed value, stored as JSON text.

    A change to the type's fields, or to the members of an enumeration in it, requires a migration.
    If a `fallback` is given, a damaged value is read as that, so that it does not fail the other
    rows of the same query.
    """

    impl = Text
    cache_ok = True

    def __init__(self, value_type: Any, fallback: Any = None) -> None:
        super().__init__()
        self.value_type = value_type
        self._fallback = fallback

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        if value is None:
            return None
        codec = _codec(self.value_type)
        try:
            return codec.dump_json(value).decode()
        except ValueError:
            # Text from a platform may contain a lone surrogate, which UTF-8 cannot encode.
            plain = codec.dump_python(value)
            text = json.dumps(plain, ensure_ascii=False, default=_to_plain)
            return text.encode(errors="replace").decode()

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[str | None], Any]:
        return self._read

    def _read(self, text: str | None) -> Any:
        if text is None:
            return None
        try:
            return _parse_cached(self.value_type, text)
        except ValidationError:
            if self._fallback is None:
                raise
            _log_unreadable_once(text)
            return self._fallback


ReasonJson = TypedJson(Reason, Reason(Code.INTERNAL_ERROR, "the stored reason cannot be read"))


@lru_cache(maxsize=1024)
def _log_unreadable_once(text: str) -> None:
    log.error("a stored value cannot be read, so a placeholder is used: %.200r", text)


@lru_cache(maxsize=4096)
def _parse_cached(value_type: Any, text: str) -> Any:
    """Parse a stored value. Thousands of attempts have the same spec, so results are cached.

    Sharing them is safe because the values are immutable.
    """
    return _codec(value_type).validate_json(text)


def _to_plain(value: object) -> object:
    return _codec(Any).dump_python(value, mode="json")


@cache
def _codec(value_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)
