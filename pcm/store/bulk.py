"""Writing many rows in one statement.

PostgreSQL is sent them as one JSON text, which costs both sides a fraction of what a statement
or a parameter for each value does. SQLite, in the same process, takes them one by one.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql

from pcm.store.database import Transaction

Row = Mapping[str, Any]

_DIALECT = postgresql.dialect()  # type: ignore[no-untyped-call]


def insert(tx: Transaction, table: sa.Table, rows: Sequence[Row]) -> None:
    if rows and tx.postgres:
        names = tuple(rows[0])
        tx.run(_insert(table, names), given=_encoded(table, names, rows))
    else:
        tx.run(table.insert(), rows)


def insert_new(
    tx: Transaction, table: sa.Table, rows: Sequence[Row], unique: Sequence[str], key: str
) -> set[Any]:
    """Insert, in order, the rows whose `unique` columns are free, and return their `key`."""
    if tx.postgres:
        names, columns = tuple(rows[0]), ", ".join(f'"{name}"' for name in unique)
        text = f'{_insert(table, names).text} ON CONFLICT ({columns}) DO NOTHING RETURNING "{key}"'
        return set(tx.run(sa.text(text), given=_encoded(table, names, rows)).scalars())
    statement = tx.insert(table).on_conflict_do_nothing(index_elements=unique)
    return set(tx.run(statement.returning(table.c[key]), rows).scalars())


def update(tx: Transaction, table: sa.Table, key: str, rows: Sequence[Row]) -> None:
    """Each row has `key` and the same other columns."""
    if rows and tx.postgres:
        names = tuple(rows[0])
        tx.run(_update(table, key, names), given=_encoded(table, names, rows))
    else:
        keyed = [{("_key" if k == key else k): v for k, v in row.items()} for row in rows]
        tx.run(table.update().where(table.c[key] == sa.bindparam("_key")), keyed)


@cache
def _insert(table: sa.Table, names: tuple[str, ...]) -> sa.TextClause:
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(_value(table, name) for name in names)
    return sa.text(
        f'INSERT INTO "{table.name}" ({columns}) SELECT {values} {_source(table, names)}'
    )


@cache
def _update(table: sa.Table, key: str, names: tuple[str, ...]) -> sa.TextClause:
    values = ", ".join(f'"{name}" = {_value(table, name)}' for name in names if name != key)
    match = f'"{table.name}"."{key}" = given."{key}"'
    return sa.text(f'UPDATE "{table.name}" SET {values} {_source(table, names)} WHERE {match}')


def _source(table: sa.Table, names: Sequence[str]) -> str:
    types = (
        f'"{name}" {"text" if _is_json(table, name) else table.c[name].type.compile(_DIALECT)}'
        for name in names
    )
    return f"FROM json_to_recordset(CAST(:given AS json)) AS given({', '.join(types)})"


def _value(table: sa.Table, name: str) -> str:
    return f'CAST(given."{name}" AS json)' if _is_json(table, name) else f'given."{name}"'


def _is_json(table: sa.Table, name: str) -> bool:
    return isinstance(table.c[name].type, sa.JSON)


def _encoded(table: sa.Table, names: Sequence[str], rows: Sequence[Row]) -> str:
    """A column that is left out is null."""
    plain: list[dict[str, Any]] = [{} for _ in rows]
    for name in names:
        encode = _encoder(table, name)
        last = encoded = None
        for row, into in zip(rows, plain, strict=True):
            if (value := row[name]) is not None:
                # The rows of a batch often share a value, such as its time or a spec.
                if value is not last:
                    last, encoded = value, encode(value)
                into[name] = encoded
    return to_json(plain).decode()


@cache
def _encoder(table: sa.Table, name: str) -> Callable[[Any], Any]:
    column_type = table.c[name].type
    if isinstance(column_type, sa.TypeDecorator):
        return lambda value: column_type.process_bind_param(value, _DIALECT)
    return json.dumps if _is_json(table, name) else lambda value: value
