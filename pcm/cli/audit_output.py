"""Prints audit entries, for `pcm audit` and the `history` commands."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pcm.cli import options
from pcm.cli.formatting import Column
from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.audit import AuditEntry

_TOPIC: Column["AuditEntry"] = Column("topic", lambda change: change.topic)
_COLUMNS: Sequence[Column["AuditEntry"]] = (
    Column("time", lambda change: change.at),
    Column("by", lambda change: " for ".join(filter(None, (change.actor, change.on_behalf_of)))),
    _TOPIC,
    Column("subject", lambda change: change.subject, wrap=True),
    Column("action", lambda change: change.action),
    Column("change", lambda change: _describe_change(change), wrap=True),
    Column("reason", lambda change: change.reason, wrap=True),
)


def show(
    output: Output, changes: Sequence["AuditEntry"], limit: int, *, with_topic: bool = False
) -> None:
    columns = [each for each in _COLUMNS if with_topic or each is not _TOPIC]
    output.table(changes, columns, empty="no changes")
    options.note_limit(output, len(changes), limit)


def _describe_change(change: "AuditEntry") -> str:
    """Return the fields that changed, or all that are set if the subject was added or removed."""
    fields = change.changes()
    if not (change.old and change.new):
        return "; ".join(
            f"{x.name} {_format_field(x.old if change.old else x.new)}" for x in fields
        )
    return "; ".join(f"{x.name} {_format_field(x.old)} -> {_format_field(x.new)}" for x in fields)


def _format_field(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    if value is None or isinstance(value, str):
        return value or "none"
    return json.dumps(value, ensure_ascii=False)
