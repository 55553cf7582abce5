"""Queries for the stored replies to requests that came with an `Idempotency-Key`."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from pcm.store.database import Transaction
from pcm.store.tables.identity import receipts

_THIS_ONE = receipts.c.id == sa.bindparam("receipt")
_STORED = sa.select(receipts.c.request, receipts.c.status, receipts.c.body).where(_THIS_ONE)
# The statement that adds a receipt, by whether the database is PostgreSQL.
_CLAIM = {
    is_postgres: insert(receipts).on_conflict_do_nothing().returning(receipts.c.id)
    for is_postgres, insert in ((True, postgresql.insert), (False, sqlite.insert))
}
_COMPLETE = receipts.update().where(_THIS_ONE)


class Receipt(NamedTuple):
    request: str
    status: int
    body: bytes


def claim(tx: Transaction, receipt_id: str, request: str) -> Receipt | None:
    """Add an empty receipt and return None, or return the one that has this id already.

    If another transaction has claimed the id, this waits until that one has ended.
    """
    values = {"id": receipt_id, "request": request, "at": tx.now, "status": 0, "body": b""}
    while tx.run(_CLAIM[tx.postgres], [values]).first() is None:
        # The receipt may be pruned between the two statements.
        if stored := tx.run(_STORED, receipt=receipt_id).first():
            return Receipt(*stored)
    return None


def complete(tx: Transaction, receipt_id: str, status: int, body: bytes) -> None:
    tx.run(_COMPLETE, receipt=receipt_id, status=status, body=body)


def prune(tx: Transaction, before: datetime, limit: int) -> int:
    """Delete up to `limit` receipts from before this time, and return how many."""
    old = sa.select(receipts.c.id).where(receipts.c.at < before).limit(limit)
    count: int = tx.run(receipts.delete().where(receipts.c.id.in_(old))).rowcount
    return count
