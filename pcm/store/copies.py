"""Where named data has copies."""

from collections.abc import Sequence

from pcm.domain.placement.copies import DataCopy
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.catalogue import copies

_RECORDS = rows.select_records(copies, DataCopy).order_by(*copies.primary_key)


def every(tx: Transaction) -> list[DataCopy]:
    return rows.fetch(tx, _RECORDS, DataCopy)


def put(tx: Transaction, new: Sequence[DataCopy]) -> None:
    insert = tx.insert(copies)
    statement = insert.on_conflict_do_update(
        index_elements=list(copies.primary_key), set_={"reference": insert.excluded.reference}
    )
    tx.run(statement, [vars(copy) for copy in new])


def remove(tx: Transaction, copy: DataCopy) -> None:
    tx.run(copies.delete().filter_by(type=copy.type, name=copy.name, platform=copy.platform))
