"""Queries for the audit trail."""

from collections.abc import Iterable

from pcm.domain.audit import AuditEntry
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.upkeep import audit


def add(tx: Transaction, entries: Iterable[AuditEntry]) -> None:
    """Append entries to the audit trail."""
    rows.append(tx, audit, entries)


def newest(
    tx: Transaction, topic: str | None, subject: str | None, limit: int, before: int | None
) -> list[AuditEntry]:
    """Return `limit` entries with ids below `before`, the newest first. None matches anything."""
    wanted = {"topic": topic, "subject": subject}
    statement = rows.select_records(audit, AuditEntry).order_by(audit.c.id.desc()).limit(limit)
    statement = statement.filter_by(**{k: v for k, v in wanted.items() if v is not None})
    if before is not None:
        statement = statement.where(audit.c.id < before)
    return rows.fetch(tx, statement, AuditEntry)
