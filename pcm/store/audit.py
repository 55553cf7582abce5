"""Queries for the audit trail."""

from collections.abc import Iterable

from pcm.domain.audit import AuditEntry
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.upkeep import audit


def add(tx: Transaction, entries: Iterable[AuditEntry]) -> None:
    """Append entries to the audit trail."""
    rows.append(tx, audit, entries)


def latest(
    tx: Transaction, topic: str | None, subject: str | None, limit: int | None
) -> list[AuditEntry]:
    """Return the last `limit` entries, oldest first. A filter of None matches anything."""
    wanted = {"topic": topic, "subject": subject}
    statement = rows.select_records(audit, AuditEntry).order_by(audit.c.id.desc()).limit(limit)
    statement = statement.filter_by(**{k: v for k, v in wanted.items() if v is not None})
    return rows.fetch(tx, statement, AuditEntry)[::-1]
