"""The audit trail."""

from collections.abc import Iterable

from pcm.domain.audit import Change
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables import audit


def add(tx: Transaction, changes: Iterable[Change]) -> None:
    rows.append(tx, audit, changes)
