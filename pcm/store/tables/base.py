"""The shared metadata, and helpers for declaring columns, constraints and indexes."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    CheckConstraint,
    Column,
    Index,
    MetaData,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ck": "%(table_name)s_%(constraint_name)s_ck",
    }
)


def required(name: str, *args: Any) -> Column[Any]:
    """Return a column that may not be null."""
    return Column(name, *args, nullable=False)


def one_of(column: str, members: type[StrEnum]) -> CheckConstraint:
    """Return a constraint that limits a column to the members of an enumeration.

    Use it for a column, such as a state, that is read in batches and has no sensible fallback. One
    bad value there would fail every row of the batch.
    """
    listed = ", ".join(f"'{member}'" for member in members)
    return CheckConstraint(f"{column} IN ({listed})", name=column)


def json_objects(*columns: str) -> Iterator[CheckConstraint]:
    """Yield constraints that allow only a JSON object, or null, in each of these columns.

    Every JSON column needs them. Otherwise SQLite would accept any text, and PostgreSQL any JSON.
    """
    for column in columns:
        checks = {
            "postgresql": f"json_typeof({column}) = 'object'",
            "sqlite": f"json_valid({column}) AND json_type({column}) = 'object'",
        }
        for dialect, check in checks.items():
            yield CheckConstraint(f"{column} IS NULL OR {check}", column).ddl_if(dialect=dialect)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """Return an index of only the rows that match `where`.

    Workers' queries use such indexes, so that their cost does not grow as ended jobs pile up.
    """
    return Index(
        name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(where)
    )
