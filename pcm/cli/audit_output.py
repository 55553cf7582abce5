"""Printing the audit trail."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pcm.cli import options
from pcm.cli.cells import Column
from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.audit import AuditEntry

_TOPIC: Column["AuditEntry"] = Column("topic", lambda change: change.topic)
_COLUMNS: Sequence[Column["AuditEntry"]] = (
    Column("time", lambda change: change.at),
    Column("by", lambda change: change.actor),
    _TOPIC,
    Column("subject", lambda change: change.subject, wrap=True),
    Column("action", lambda change: change.action),
    Column("change", lambda change: _describe(change), wrap=True),
    Column("reason", lambda change: change.reason, wrap=True),
)


def show(
    output: Output, changes: Sequence["AuditEntry"], limit: int, *, topics: bool = False
) -> None:
    columns = [each for each in _COLUMNS if topics or each is not _TOPIC]
    output.table(changes, columns, empty="no changes")
    options.note_limit(output, len(changes), limit)


def _describe(change: "AuditEntry") -> str:
    old, new = change.old or {}, change.new or {}
    if not (old and new):
        return "; ".join(f"{k} {_value(v)}" for k, v in (old or new).items() if v not in (None, {}))
    names = (name for name in {**old, **new} if old.get(name) != new.get(name))
    return "; ".join(f"{x} {_value(old.get(x))} -> {_value(new.get(x))}" for x in names)


def _value(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    if value is None or isinstance(value, str):
        return value or "none"
    return json.dumps(value, ensure_ascii=False)
