"""Queries for the audit trail."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from pcm.domain.audit import AuditEntry, AuditFilter
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.upkeep import audit


def add(tx: Transaction, entries: Iterable[AuditEntry]) -> None:
    """Append entries to the audit trail."""
    rows.append(tx, audit, entries)


def newest(
    tx: Transaction, wanted: AuditFilter, limit: int, before: int | None
) -> list[AuditEntry]:
    """Return `limit` entries with ids below `before`, the newest first."""
    exact = {"topic": wanted.topic, "subject": wanted.subject, "actor": wanted.actor}
    statement = rows.select_records(audit, AuditEntry).order_by(audit.c.id.desc()).limit(limit)
    statement = statement.filter_by(**{k: v for k, v in exact.items() if v is not None})
    if wanted.until is not None:
        statement = statement.where(audit.c.at < wanted.until)
    if before is not None:
        statement = statement.where(audit.c.id < before)
    return rows.fetch(tx, statement, AuditEntry)


def last_to_set(tx: Transaction, topic: str, subjects: Sequence[str], key: str) -> list[AuditEntry]:
    """Return the latest entry of each subject that gave `key` a new value, if it has one."""
    sets_it = audit.c.new[key].as_string().is_not(None)
    latest = sa.select(sa.func.max(audit.c.id)).group_by(audit.c.subject)
    latest = latest.where(audit.c.topic == topic, among(audit.c.subject, subjects), sets_it)
    statement = rows.select_records(audit, AuditEntry).where(audit.c.id.in_(latest))
    return rows.fetch(tx, statement, AuditEntry)
