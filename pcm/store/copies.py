"""Queries for the copies of named data: what each `@name` stands for on each platform."""

from collections.abc import Sequence

from pcm.domain.placement.copies import DataCopy
from pcm.store import catalogue_edits, rows
from pcm.store.database import Transaction
from pcm.store.tables.catalogue import copies

_RECORDS = rows.select_records(copies, DataCopy).order_by(*copies.primary_key)


def every(tx: Transaction) -> list[DataCopy]:
    """Return all copies, sorted by type, name and platform."""
    return rows.fetch(tx, _RECORDS, DataCopy)


def put(tx: Transaction, new: Sequence[DataCopy]) -> None:
    """Add copies. One with the same type, name and platform as a stored copy replaces it."""
    catalogue_edits.note(tx)
    insert = tx.insert(copies)
    statement = insert.on_conflict_do_update(
        index_elements=list(copies.primary_key), set_={"reference": insert.excluded.reference}
    )
    tx.run(statement, [vars(copy) for copy in new])


def remove(tx: Transaction, copy: DataCopy) -> None:
    """Delete the copy that has this one's type, name and platform."""
    catalogue_edits.note(tx)
    tx.run(copies.delete().filter_by(type=copy.type, name=copy.name, platform=copy.platform))
