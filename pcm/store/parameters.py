"""Placeholders that let a frequently run statement be built once, at import.

Building a statement, and then finding it in SQLAlchemy's cache, takes longer than running it.
"""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

from pcm.store.columns import UtcDateTime

NOW = sa.bindparam("now", type_=UtcDateTime)


def among(
    column: sa.ColumnElement[Any], values: Sequence[Any] | None = None, *, name: str = "among"
) -> Any:
    """Return the condition `column IN values`.

    If `values` is omitted, pass them as the parameter `name` when the statement is run. They are
    sent as a single value, so PostgreSQL plans the statement once for any number of them, and
    SQLite's limit on the number of parameters does not apply.
    """
    list_type = _ValueList(column.type)
    given = (
        sa.bindparam(name, type_=list_type)
        if values is None
        else sa.literal(list(values), list_type)
    )
    return _Among(column, given)


def joined(texts: sa.ColumnElement[str], separator: str) -> sa.ColumnElement[str]:
    """Return the aggregate that joins a column's texts. `separator` becomes part of the SQL.

    Given it as a value, SQLAlchemy would write it into the statement again on every run.
    """
    as_sql: Any = sa.literal_column(f"'{separator}'")
    return sa.func.aggregate_strings(texts, as_sql)


class _ValueList(sa.TypeDecorator[Sequence[Any]]):
    """A list sent as one parameter: an array on PostgreSQL, and JSON text on SQLite."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, item: TypeEngine[Any]) -> None:
        super().__init__()
        self.item = item

    def load_dialect_impl(self, dialect: sa.Dialect) -> TypeEngine[Any]:
        return postgresql.ARRAY(self.item) if dialect.name == "postgresql" else sa.Text()

    def process_bind_param(self, value: Sequence[Any] | None, dialect: sa.Dialect) -> Any:
        values = list(value or ())
        return values if dialect.name == "postgresql" else json.dumps(values)


class _Among(FunctionElement[Any]):
    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, given = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "postgresql":
        return f"{column} = ANY ({given})"
    return f"{column} IN (SELECT value FROM json_each({given}))"
