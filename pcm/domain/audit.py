"""The audit trail: a record of who changed what."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pcm.domain.json_types import JsonRecord


class AuditFilter(NamedTuple):
    """Selects entries. Texts must match exactly, and None matches anything."""

    topic: str | None = None
    subject: str | None = None
    actor: str | None = None
    until: datetime | None = None
    """Selects the entries from before this time."""


class FieldChange(NamedTuple):
    name: str
    old: Any
    new: Any


@dataclass(frozen=True, kw_only=True)
class AuditEntry(JsonRecord):
    """One change by an operator or a spec sync. It is stored in the same transaction."""

    at: datetime
    actor: str
    """Who made the change."""
    topic: str
    """What kind of thing changed, such as `spec` or `quota`."""
    subject: str
    """Which thing of that kind changed, such as `user alice` for a quota."""
    action: str
    old: Mapping[str, Any] | None = None
    """The values before the change, if there were any."""
    new: Mapping[str, Any] | None = None
    """The values after the change, if there are any."""
    reason: str | None = None
    id: int = 0
    """The entry's number, which is 0 until it is stored."""
    on_behalf_of: str | None = None
    """The user for whom the actor, such as a portal, made the change."""

    def changes(self) -> list[FieldChange]:
        """Return the fields that changed, or all that are set if the subject came or went."""
        old, new = self.old or {}, self.new or {}
        fields = (FieldChange(name, old.get(name), new.get(name)) for name in {**old, **new})
        differing = [each for each in fields if each.old != each.new]
        return differing if old and new else [x for x in differing if {} not in (x.old, x.new)]
