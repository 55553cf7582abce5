"""The catalogue's specs."""

from collections.abc import Iterable

from pcm.domain.specs import Spec
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables import specs

_RECORDS = rows.select_records(specs, Spec).order_by(specs.c.id)


def search(tx: Transaction, *, lock: bool = False, **equal: object) -> list[Spec]:
    """The specs whose columns have these values. None matches anything."""
    statement = _RECORDS.filter_by(**{k: v for k, v in equal.items() if v is not None})
    return rows.fetch(tx, statement.with_for_update() if lock else statement, Spec)


def add(tx: Transaction, new: Iterable[Spec]) -> None:
    rows.append(tx, specs, new)


def save(tx: Transaction, pairs: Iterable[tuple[Spec, Spec]]) -> None:
    rows.update_changed(tx, specs, "id", pairs)
