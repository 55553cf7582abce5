"""Queries for inquiries and their answers. Rows are short-lived, as an answer may be a secret."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from pcm.domain.platforms.inquiries import Answer, Inquiry
from pcm.store import leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among
from pcm.store.tables.platforms import inquiries

_RECORDS = rows.select_records(inquiries, Inquiry)
_UNEXPIRED = _RECORDS.where(inquiries.c.expires_at > NOW)


def add(tx: Transaction, new: Sequence[Inquiry], expires_at: datetime) -> None:
    """Store inquiries that are due at once."""
    times = {"due_at": tx.now, "expires_at": expires_at}
    tx.run(inquiries.insert(), [vars(each) | times for each in new])


def answers(tx: Transaction, ids: Sequence[str]) -> dict[str, Answer]:
    """Return the answers that have arrived, by inquiry id."""
    statement = sa.select(inquiries.c.id, inquiries.c.answer).where(among(inquiries.c.id, ids))
    return dict(tx.run(statement.where(inquiries.c.answer.is_not(None))).all())


def expired(tx: Transaction) -> list[str]:
    """Return the ids of the inquiries that have expired."""
    return list(tx.run(sa.select(inquiries.c.id).where(inquiries.c.expires_at <= tx.now)).scalars())


def remove(tx: Transaction, ids: Sequence[str]) -> None:
    """Delete inquiries, in id order so that two callers cannot deadlock."""
    for each in sorted(ids):
        tx.run(inquiries.delete().filter_by(id=each))


def claim(
    tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int
) -> list[Inquiry]:
    """Lease and return the platform's due inquiries, skipping expired and locked rows."""
    due = leases.claim(
        tx, inquiries.c.id, _UNEXPIRED, platform, lease=lease, until=until, limit=limit
    )
    return [Inquiry(**row) for row in due]


def renew(tx: Transaction, owned: Mapping[str, str], until: datetime) -> None:
    """Extend the leases that are still owned. `owned` maps inquiry ids to leases."""
    leases.renew(tx, inquiries.c.id, owned, until)


def answer(tx: Transaction, inquiry_id: str, lease: str, value: Answer, until: datetime) -> None:
    """Store an answer that expires at `until`, unless the row is gone or the lease was lost."""
    statement = inquiries.update().filter_by(id=inquiry_id, lease=lease)
    tx.run(statement.values(answer=value, lease=None, due_at=None, expires_at=until))
