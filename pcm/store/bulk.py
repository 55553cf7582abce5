"""Inserts and updates many rows in one statement.

PostgreSQL receives the rows as one JSON text. For both client and server, that costs a fraction of
what a statement for each row, or a parameter for each value, would. SQLite runs in the same
process, so it takes the rows one by one.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite

from pcm.store.database import Transaction

Row = Mapping[str, Any]

_DIALECT = postgresql.dialect()  # type: ignore[no-untyped-call]


def insert(tx: Transaction, table: sa.Table, rows: Sequence[Row]) -> None:
    """Insert rows that all have the same columns."""
    if rows and tx.postgres:
        names = tuple(rows[0])
        tx.run(_insert_statement(table, names), given=_encode_rows(table, names, rows))
    elif rows:
        tx.run(table.insert(), rows)


def insert_new(
    tx: Transaction, table: sa.Table, rows: Sequence[Row], unique: Sequence[str], key: str
) -> set[Any]:
    """Insert rows in order, skipping any whose `unique` columns clash with an existing row.

    Return the value of the `key` column for each row that was inserted. `rows` must not be empty.
    """
    if tx.postgres:
        names = tuple(rows[0])
        inserting = _insert_new_statement(table, names, tuple(unique), key)
        return set(tx.run(inserting, given=_encode_rows(table, names, rows)).scalars())
    statement = tx.insert(table).on_conflict_do_nothing(index_elements=unique)
    return set(tx.run(statement.returning(table.c[key]), rows).scalars())


def update(tx: Transaction, table: sa.Table, key: str, rows: Sequence[Row]) -> None:
    """Update rows, finding each by its `key` column. All must have the same columns."""
    if rows and tx.postgres:
        names = tuple(rows[0])
        tx.run(_update_statement(table, key, names), given=_encode_rows(table, names, rows))
    elif rows:
        keyed = [{("_key" if k == key else k): v for k, v in row.items()} for row in rows]
        tx.run(table.update().where(table.c[key] == sa.bindparam("_key")), keyed)


def add_to_totals(tx: Transaction, table: sa.Table, rows: Sequence[Row], cap: Any) -> None:
    """Insert whole rows in order. If a row's key exists, add its last column to the stored one.

    No sum exceeds `cap`, unless that is None. No two of the rows may have the same key.
    """
    if rows and tx.postgres:
        given = _encode_rows(table, table.c.keys(), rows)
        tx.run(_adding_statement(table, cap), given=given)
    elif rows:
        tx.run(_sqlite_adding_statement(table, cap), rows)


@cache
def _adding_statement(table: sa.Table, cap: Any) -> sa.TextClause:
    *keys, total = names = tuple(table.c.keys())
    summed = f'"{table.name}"."{total}" + excluded."{total}"'
    if cap is not None:
        summed = f"least({summed}, {_encoder(table, total)(cap)})"
    conflict = f'ON CONFLICT ({_quoted(keys)}) DO UPDATE SET "{total}" = {summed}'
    return sa.text(f"{_insert_statement(table, names).text} {conflict}")


@cache
def _sqlite_adding_statement(table: sa.Table, cap: Any) -> sa.Executable:
    *keys, total = table.c
    insert = sqlite.insert(table)
    summed: sa.ColumnElement[Any] = total + insert.excluded[total.name]
    if cap is not None:
        summed = sa.func.min(summed, sa.literal(cap, total.type))
    return insert.on_conflict_do_update(index_elements=keys, set_={total: summed})


@cache
def _insert_new_statement(
    table: sa.Table, names: tuple[str, ...], unique: tuple[str, ...], key: str
) -> sa.TextClause:
    conflict = f'ON CONFLICT ({_quoted(unique)}) DO NOTHING RETURNING "{key}"'
    return sa.text(f"{_insert_statement(table, names).text} {conflict}")


@cache
def _insert_statement(table: sa.Table, names: tuple[str, ...]) -> sa.TextClause:
    columns = _quoted(names)
    values = ", ".join(_value_expression(table, name) for name in names)
    return sa.text(
        f'INSERT INTO "{table.name}" ({columns}) SELECT {values} {_from_clause(table, names)}'
    )


@cache
def _update_statement(table: sa.Table, key: str, names: tuple[str, ...]) -> sa.TextClause:
    values = ", ".join(
        f'"{name}" = {_value_expression(table, name)}' for name in names if name != key
    )
    match = f'"{table.name}"."{key}" = given."{key}"'
    return sa.text(f'UPDATE "{table.name}" SET {values} {_from_clause(table, names)} WHERE {match}')


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _from_clause(table: sa.Table, names: Sequence[str]) -> str:
    types = (
        f'"{name}" {"text" if _is_json(table, name) else table.c[name].type.compile(_DIALECT)}'
        for name in names
    )
    return f"FROM json_to_recordset(CAST(:given AS json)) AS given({', '.join(types)})"


def _value_expression(table: sa.Table, name: str) -> str:
    return f'CAST(given."{name}" AS json)' if _is_json(table, name) else f'given."{name}"'


def _is_json(table: sa.Table, name: str) -> bool:
    return isinstance(table.c[name].type, sa.JSON)


def _encode_rows(table: sa.Table, names: Sequence[str], rows: Sequence[Row]) -> str:
    """Return the rows as a JSON array. Nulls are left out, which PostgreSQL reads as null."""
    encoded_rows: list[dict[str, Any]] = [{} for _ in rows]
    for name in names:
        encode = _encoder(table, name)
        previous = encoded = None
        for row, encoded_row in zip(rows, encoded_rows, strict=True):
            if (value := row[name]) is not None:
                # The rows of a batch often share a value, such as a time or a spec, which is then
                # encoded only once.
                if value is not previous:
                    previous, encoded = value, encode(value)
                encoded_row[name] = encoded
    return to_json(encoded_rows).decode()


@cache
def _encoder(table: sa.Table, name: str) -> Callable[[Any], Any]:
    """Return the function that converts this column's values to their stored form."""
    column_type = table.c[name].type
    if isinstance(column_type, sa.TypeDecorator):
        return partial(column_type.process_bind_param, dialect=_DIALECT)
    return json.dumps if _is_json(table, name) else lambda value: value
