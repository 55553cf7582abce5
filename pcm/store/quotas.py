"""Queries for quotas."""

from dataclasses import replace

import sqlalchemy as sa

from pcm.domain.billing.quota import Quota
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.parameters import NOW
from pcm.store.tables.billing import quotas

_IN_FORCE = (
    rows.select_records(quotas, Quota)
    .where(sa.or_(quotas.c.expires_at.is_(None), quotas.c.expires_at > NOW))
    .order_by(*quotas.primary_key)
)


def every(tx: Transaction) -> list[Quota]:
    """Return all quotas that have not expired."""
    found = rows.fetch(tx, _IN_FORCE, Quota, now=tx.now)
    return [replace(x, subject=x.subject or None) for x in found]


def put(tx: Transaction, quota: Quota) -> None:
    """Replace the quota with the same subject, narrowing and permanence.

    An empty quota deletes the stored one. The caller must own `Lock.PLACEMENT`.
    """
    row = vars(quota) | {"subject": quota.subject or "", "temporary": quota.temporary}
    tx.run(quotas.delete().where(*(column == row[column.name] for column in quotas.primary_key)))
    if not quota.empty:
        tx.run(quotas.insert().values(row))
