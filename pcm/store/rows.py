"""Between the domain's records and rows whose columns have the same names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from pcm.domain.fast_records import assemble
from pcm.store import bulk
from pcm.store.database import Transaction

T = TypeVar("T")


def select_records(table: sa.Table, record: Any) -> sa.Select[Any]:
    return sa.select(*(table.c[name] for name in record.__dataclass_fields__))


def fetch(
    tx: Transaction, statement: sa.Executable, record: Callable[..., T], **parameters: Any
) -> list[T]:
    result = tx.run(statement, **parameters)
    names = tuple(result.keys())
    return [record(**dict(zip(names, row, strict=True))) for row in result.all()]


def assembled(row: Sequence[Any], record: Any) -> Any:
    """The record whose `select_records` the row begins with. It is quicker than `fetch`."""
    return assemble(record, zip(record.__dataclass_fields__, row, strict=False))


def append(tx: Transaction, table: sa.Table, records: Iterable[object]) -> None:
    """Insert records whose `id` the database is to choose."""
    bulk.insert(tx, table, [{k: v for k, v in vars(each).items() if k != "id"} for each in records])


def accumulate(
    tx: Transaction, table: sa.Table, amounts: Mapping[Any, Any], most: Any = None
) -> None:
    """Add to a table's last column, by primary key. The order keeps writers from deadlock."""
    *keys, total = table.c.keys()
    insert = tx.insert(table)
    summed: sa.ColumnElement[Any] = sa.type_coerce(
        table.c[total] + insert.excluded[total], table.c[total].type
    )
    if most is not None:
        summed = sa.case((summed > most, sa.literal(most, summed.type)), else_=summed)
    added = {total: summed}
    values = [
        dict(zip(table.c.keys(), (*key, amounts[key]), strict=True)) for key in sorted(amounts)
    ]
    tx.run(insert.on_conflict_do_update(index_elements=keys, set_=added), values)


def update_changed(
    tx: Transaction, table: sa.Table, key: str, pairs: Iterable[tuple[T, T]]
) -> None:
    """Write the fields in which any new record differs from its old one, in one statement."""
    changed = [(vars(old), vars(new)) for old, new in pairs if old is not new and old != new]
    names = {name for old, new in changed for name, value in new.items() if old[name] != value}
    columns = (key, *sorted(names))
    bulk.update(tx, table, key, [{name: new[name] for name in columns} for _, new in changed])
