"""Queries for quotas."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from pcm.domain.billing.quota import Quota
from pcm.domain.placement.consumption import Owner
from pcm.store import queue_changes, rows
from pcm.store.database import Transaction
from pcm.store.parameters import NOW, among
from pcm.store.tables.billing import quotas

_IN_FORCE = (
    rows.select_records(quotas, Quota)
    .where(sa.or_(quotas.c.expires_at.is_(None), quotas.c.expires_at > NOW))
    .order_by(*quotas.primary_key)
)
# The scope is named so that the primary key's index can be used.
_OF_SUBJECTS = _IN_FORCE.where(sa.text("scope IN ('user', 'org')"), among(quotas.c.subject))
_BUDGETS = _IN_FORCE.where(sa.or_(quotas.c.budget.is_not(None), quotas.c.stop_running.is_not(None)))
STOPS_RUNNING_JOBS = sa.and_(
    quotas.c.stop_running, sa.or_(quotas.c.expires_at.is_(None), quotas.c.expires_at > NOW)
)


def every(tx: Transaction) -> list[Quota]:
    """Return all quotas that have not expired."""
    found = rows.fetch(tx, _IN_FORCE, Quota, now=tx.now)
    return [replace(x, subject=x.subject or None) for x in found]


def of_subjects(tx: Transaction, names: Sequence[str]) -> list[Quota]:
    """Return the quotas in force of the users and organisations with these names.

    The name "" stands for the defaults.
    """
    found = rows.fetch(tx, _OF_SUBJECTS, Quota, now=tx.now, among=names)
    return [x if x.subject else replace(x, subject=None) for x in found]


def budgets(tx: Transaction) -> list[Quota]:
    """Return the quotas in force that set a budget, or say whether one stops running jobs."""
    found = rows.fetch(tx, _BUDGETS, Quota, now=tx.now)
    return [replace(x, subject=x.subject or None) for x in found]


def put(tx: Transaction, quota: Quota) -> None:
    """Replace the quota with the same subject, narrowing and permanence.

    An empty quota deletes the stored one. The caller must own `Lock.PLACEMENT` and `Lock.BUDGETS`.
    """
    row = vars(quota) | {"subject": quota.subject or "", "temporary": quota.temporary}
    tx.run(quotas.delete().where(*(column == row[column.name] for column in quotas.primary_key)))
    if not quota.empty:
        tx.run(quotas.insert().values(row))
    subject = [Owner(quota.scope.value, quota.subject)] if quota.subject else None
    queue_changes.note_new_rules(tx, subject)
