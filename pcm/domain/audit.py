"""The record of who changed what."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pcm.domain.events import format_time


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    """One change by an operator or a sync, written in the transaction that makes it."""

    at: datetime
    actor: str
    topic: str
    """What kind of thing changed, such as `spec` or `quota`."""
    subject: str
    """Which one."""
    action: str
    old: Mapping[str, Any] | None = None
    new: Mapping[str, Any] | None = None
    reason: str | None = None
    id: int = 0

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"at": format_time(self.at)}
