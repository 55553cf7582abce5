"""The audit trail."""

from collections.abc import Iterable

from pcm.domain.audit import AuditEntry
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.tables.upkeep import audit


def add(tx: Transaction, changes: Iterable[AuditEntry]) -> None:
    rows.append(tx, audit, changes)


def latest(
    tx: Transaction, topic: str | None, subject: str | None, limit: int | None
) -> list[AuditEntry]:
    """The last `limit` changes, the oldest first. None matches anything."""
    wanted = {"topic": topic, "subject": subject}
    statement = rows.select_records(audit, AuditEntry).order_by(audit.c.id.desc()).limit(limit)
    statement = statement.filter_by(**{k: v for k, v in wanted.items() if v is not None})
    return rows.fetch(tx, statement, AuditEntry)[::-1]
