"""Questions for platforms, and their answers. No row lasts, since an answer may be a secret."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from pcm.domain.platforms.inquiries import Answer, Inquiry
from pcm.store import leases, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.platforms import inquiries

_RECORDS = rows.select_records(inquiries, Inquiry)


def add(tx: Transaction, new: Sequence[Inquiry], expires_at: datetime) -> None:
    times = {"due_at": tx.now, "expires_at": expires_at}
    tx.run(inquiries.insert(), [vars(each) | times for each in new])


def answers(tx: Transaction, ids: Sequence[str]) -> dict[str, Answer]:
    statement = sa.select(inquiries.c.id, inquiries.c.answer).where(among(inquiries.c.id, ids))
    return dict(tx.run(statement.where(inquiries.c.answer.is_not(None))).all())


def expired(tx: Transaction) -> list[str]:
    return list(tx.run(sa.select(inquiries.c.id).where(inquiries.c.expires_at <= tx.now)).scalars())


def remove(tx: Transaction, ids: Sequence[str]) -> None:
    for each in sorted(ids):
        tx.run(inquiries.delete().filter_by(id=each))


def claim(
    tx: Transaction, platform: str, *, lease: str, until: datetime, limit: int
) -> list[Inquiry]:
    awaited = _RECORDS.where(inquiries.c.expires_at > tx.now)
    due = leases.claim(tx, inquiries.c.id, awaited, platform, lease=lease, until=until, limit=limit)
    return [Inquiry(**row) for row in due]


def renew(tx: Transaction, held: Mapping[str, str], until: datetime) -> None:
    leases.renew(tx, inquiries.c.id, held, until)


def answer(tx: Transaction, inquiry_id: str, lease: str, value: Answer, until: datetime) -> None:
    """Keep the answer until then, unless the asker has left or the lease is lost."""
    statement = inquiries.update().filter_by(id=inquiry_id, lease=lease)
    tx.run(statement.values(answer=value, lease=None, due_at=None, expires_at=until))
