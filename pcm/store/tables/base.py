"""What the tables are made with."""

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
    return Column(name, *args, nullable=False)


def one_of(column: str, members: type[StrEnum]) -> CheckConstraint:
    """For a column that batches read and nothing could stand in for, such as a state."""
    listed = ", ".join(f"'{member}'" for member in members)
    return CheckConstraint(f"{column} IN ({listed})", name=column)


def json_objects(*columns: str) -> Iterator[CheckConstraint]:
    """For every JSON column. SQLite would store any text there, and PostgreSQL any JSON."""
    for column in columns:
        checks = {
            "postgresql": f"json_typeof({column}) = 'object'",
            "sqlite": f"json_valid({column}) AND json_type({column}) = 'object'",
        }
        for dialect, check in checks.items():
            yield CheckConstraint(f"{column} IS NULL OR {check}", column).ddl_if(dialect=dialect)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """Workers' queries use these, so that their cost follows live work and not history."""
    return Index(
        name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(where)
    )
