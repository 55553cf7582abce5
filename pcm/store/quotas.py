"""Quotas."""

from dataclasses import replace

from pcm.domain.quota import Quota
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables import quotas


def every(tx: Transaction) -> list[Quota]:
    statement = rows.select_records(quotas, Quota).order_by(*quotas.primary_key)
    return [replace(x, subject=x.subject or None) for x in rows.fetch(tx, statement, Quota)]
