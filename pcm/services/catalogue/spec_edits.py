"""The one way in which specs are stored: with their audit entries, in the same transaction."""

from collections.abc import Sequence
from typing import Any

from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.specs import Spec
from pcm.store import audit, specs
from pcm.store.database import Transaction

TOPIC = "spec"


def add(tx: Transaction, new: Sequence[Spec], by: str, reason: str | None = None) -> list[Spec]:
    """Lock the platform's row first, so that no other writer adds the same spec meanwhile."""
    stored = specs.add(tx, new)
    audit.add(tx, [_change(tx, by, "add", each, None, each.facts(), reason) for each in stored])
    return stored


def change(
    tx: Transaction,
    action: str,
    pairs: Sequence[tuple[Spec, Spec]],
    by: str,
    reason: str | None = None,
) -> None:
    """An entry holds only the values that differ, and there is none if none does."""
    specs.save(tx, pairs)
    entries = []
    for old, new in pairs:
        before, after = old.facts(), new.facts()
        if names := [name for name in after if before[name] != after[name]]:
            was, now = ({name: facts[name] for name in names} for facts in (before, after))
            entries.append(_change(tx, by, action, new, was, now, reason))
    audit.add(tx, entries)


def _change(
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
