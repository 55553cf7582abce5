"""Records which platforms have a copy of a named dataset, image, code or model."""

from collections.abc import Mapping, Sequence

from pcm.domain.audit import AuditEntry
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.placement.copies import DataCopy
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import audit, copies
from pcm.store.database import Transaction


def search(context: Context, data_type: str | None, name: str | None) -> list[DataCopy]:
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        return _search(tx, data_type, name)


def add(
    context: Context, data_type: str, name: str, on: Mapping[str, str], by: str
) -> list[DataCopy]:
    """Record or replace copies, and return all that the data now has."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        for platform in on:
            lookups.require_platform(context, tx, platform)
        before = _search(tx, data_type, name)
        new = [DataCopy(type=data_type, name=name, platform=k, reference=v) for k, v in on.items()]
        copies.put(tx, new)
        after = _search(tx, data_type, name)
        _audit(tx, by, "add", before, after)
    context.wake([WakeUp(Duty.PLACE)])
    return after


def remove(
    context: Context, data_type: str, name: str, platforms: Sequence[str], by: str
) -> list[DataCopy]:
    """Forget the copies on these platforms, or all of them, and return those forgotten."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        before = _search(tx, data_type, name)
        absent = [each for each in platforms if each not in {copy.platform for copy in before}]
        if absent or not before:
            where = f" on {quoted(absent[0])}" if absent else ""
            raise NotFound(f"there is no copy of the {data_type} {quoted(name)}{where}")
        gone = [copy for copy in before if not platforms or copy.platform in platforms]
        for copy in gone:
            copies.remove(tx, copy)
        _audit(tx, by, "remove", before, [copy for copy in before if copy not in gone])
    return gone


def _search(tx: Transaction, data_type: str | None, name: str | None) -> list[DataCopy]:
    return [x for x in copies.every(tx) if data_type in (None, x.type) and name in (None, x.name)]


def _audit(tx: Transaction, by: str, action: str, old: list[DataCopy], new: list[DataCopy]) -> None:
    if old != new:
        change = AuditEntry(
            at=tx.now,
            actor=by,
            topic="data",
            subject=(old or new)[0].key,
            action=action,
            old={copy.platform: copy.reference for copy in old},
            new={copy.platform: copy.reference for copy in new},
        )
        audit.add(tx, [change])
