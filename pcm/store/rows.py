"""Converts between the domain's dataclass records and rows whose columns have the same names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from pcm.domain.fast_records import assemble
from pcm.store import bulk
from pcm.store.database import Transaction

T = TypeVar("T")


def select_records(table: sa.Table, record: Any) -> sa.Select[Any]:
    """Return a query for the columns that match the record type's fields, in field order."""
    return sa.select(*(table.c[name] for name in record.__dataclass_fields__))


def fetch(
    tx: Transaction, statement: sa.Executable, record: Callable[..., T], **parameters: Any
) -> list[T]:
    """Run a query, and return one record for each row, using column names as keywords."""
    result = tx.run(statement, **parameters)
    names = tuple(result.keys())
    return [record(**dict(zip(names, row, strict=True))) for row in result.all()]


def fetch_many(tx: Transaction, statement: sa.Executable, record: type[T]) -> list[T]:
    """Do as `fetch` does, but faster, for a query that is built on `select_records`."""
    return [record_from_row(row, record) for row in tx.run(statement).all()]


def record_from_row(row: Sequence[Any], record: Any) -> Any:
    """Return the record for a row that starts with the columns of `select_records`.

    This is faster than `fetch`, because it does not call the record's constructor.
    """
    return assemble(record, zip(record.__dataclass_fields__, row, strict=False))


def append(tx: Transaction, table: sa.Table, records: Iterable[object]) -> None:
    """Insert records, leaving the database to choose each `id`."""
    bulk.insert(tx, table, [{k: v for k, v in vars(each).items() if k != "id"} for each in records])


def accumulate(
    tx: Transaction, table: sa.Table, amounts: Mapping[Any, Any], cap: Any = None
) -> None:
    """Add amounts to a table's last column, inserting rows as needed. No sum exceeds `cap`.

    `amounts` is keyed by the other columns, which must be the primary key. Rows are written in key
    order, so that writers cannot deadlock.
    """
    names = table.c.keys()
    values = [dict(zip(names, (*key, amounts[key]), strict=True)) for key in sorted(amounts)]
    bulk.add_to_totals(tx, table, values, cap)


def update_changed(
    tx: Transaction, table: sa.Table, key: str, pairs: Iterable[tuple[T, T]]
) -> None:
    """Store (old, new) pairs of records in one statement, finding each row by `key`.

    Unchanged records are skipped. A column that changed in any record is written for all the
    changed ones, so the caller should have locked the rows when it read them.
    """
    changed, names = [], set()
    for old, new in pairs:
        if old is new:
            continue
        before, after = vars(old), vars(new)
        # A copy shares most of its values with the original, and comparing a spec is slow.
        if differing := [k for k, v in after.items() if v is not before[k] and v != before[k]]:
            changed.append(after)
            names.update(differing)
    columns = (key, *sorted(names))
    bulk.update(tx, table, key, [{name: new[name] for name in columns} for new in changed])
