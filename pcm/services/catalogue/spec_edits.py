"""Stores specs together with their audit entries. Every change to a spec goes through here."""

from collections.abc import Sequence
from typing import Any

from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.specs import Spec
from pcm.store import audit, specs
from pcm.store.database import Transaction

TOPIC = "spec"


def add(tx: Transaction, new: Sequence[Spec], by: str, reason: str | None = None) -> list[Spec]:
    """Store new specs, and return them with their ids.

    The caller must lock the platform's row first, so that no other writer adds the same spec.
    """
    stored = specs.add(tx, new)
    audit.add(
        tx, [_audit_entry(tx, by, "add", each, None, each.facts(), reason) for each in stored]
    )
    return stored


def change(
    tx: Transaction,
    action: str,
    pairs: Sequence[tuple[Spec, Spec]],
    by: str,
    reason: str | None = None,
) -> None:
    """Store (old, new) pairs of specs, with an audit entry for each pair that differs.

    An entry contains only the values that changed.
    """
    specs.save(tx, pairs)
    entries = []
    for old, new in pairs:
        before, after = old.facts(), new.facts()
        if names := [name for name in after if before[name] != after[name]]:
            old_values, new_values = (
                {name: facts[name] for name in names} for facts in (before, after)
            )
            entries.append(_audit_entry(tx, by, action, new, old_values, new_values, reason))
    audit.add(tx, entries)


def _audit_entry(
    tx: Transaction,
    by: str,
    action: str,
    spec: Spec,
    old: dict[str, Any] | None,
    new: dict[str, Any],
    reason: str | None,
) -> AuditEntry:
    subject = str(spec.id)
    return AuditEntry(
        at=tx.now,
        actor=by,
        topic=TOPIC,
        subject=subject,
        action=action,
        old=old,
        new=new,
        reason=reason,
    )
