"""What operators do with organisations and scenes."""

from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.services.shared.context import Context
from pcm.store import access, audit, specs
from pcm.store.database import Lock, Transaction

Named = TypeVar("Named", Org, Scene)

_MOST_NAMES_SUGGESTED = 20


def list_orgs(context: Context) -> list[Org]:
    with context.db.read() as tx:
        return access.all_orgs(tx)


def get_org(context: Context, name: str) -> Org:
    return _require("organisation", name, list_orgs(context))


def add_org(context: Context, org: Org, by: str) -> Org:
    with _editing(context) as tx:
        _require_free("organisation", org.name, access.all_orgs(tx))
        access.put_org(tx, org)
        _audit(tx, by, "add", None, org)
    return org


def change_members(context: Context, name: str, join: Set[str], leave: Set[str], by: str) -> Org:
    with _editing(context) as tx:
        old = _require("organisation", name, access.all_orgs(tx))
        if strangers := leave - old.members:
            raise NotFound(f"{quoted(min(strangers))} is not a member of {quoted(name)}")
        new = replace(old, members=(old.members | join) - leave)
        access.put_org(tx, new)
        _audit(tx, by, "members", old, new)
    return new


def remove_org(context: Context, name: str, by: str) -> Org:
    with _editing(context) as tx:
        old = _require("organisation", name, access.all_orgs(tx))
        if scene := next((each for each in access.all_scenes(tx) if name in each.orgs), None):
            raise Refused(f"the scene {quoted(scene.name)} names {quoted(name)}; edit it first")
        if job_id := access.active_job_of(tx, name):
            raise Refused(f"{quoted(name)} pays for jobs that have not ended, such as {job_id}")
        access.remove_org(tx, name)
        _audit(tx, by, "remove", old, None)
    return old


def list_scenes(context: Context) -> list[Scene]:
    with context.db.read() as tx:
        return access.all_scenes(tx)


def add_scene(context: Context, scene: Scene, by: str) -> Scene:
    with _editing(context) as tx:
        _require_free("scene", scene.name, access.all_scenes(tx))
        _put_scene(tx, scene)
        _audit(tx, by, "add", None, scene)
    return scene


def edit_scene(
    context: Context,
    name: str,
    spec_ids: frozenset[int] | None,
    orgs: frozenset[str] | None,
    by: str,
) -> Scene:
    with _editing(context) as tx:
        new = old = _require("scene", name, access.all_scenes(tx))
        if spec_ids is not None:
            new = replace(new, specs=spec_ids)
        if orgs is not None:
            new = replace(new, orgs=orgs)
        _put_scene(tx, new)
        _audit(tx, by, "edit", old, new)
    return new


def remove_scene(context: Context, name: str, by: str) -> Scene:
    with _editing(context) as tx:
        old = _require("scene", name, access.all_scenes(tx))
        access.remove_scene(tx, name)
        _audit(tx, by, "remove", old, None)
    return old


@contextmanager
def _editing(context: Context) -> Iterator[Transaction]:
    """Edits run one at a time, and no placing pass that began before one outlasts it."""
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        yield tx
    context.wake([WakeUp(Duty.PLACE)])


def _put_scene(tx: Transaction, scene: Scene) -> None:
    if unknown := scene.specs - {spec.id for spec in specs.search(tx)}:
        raise NotFound(f"there is no spec {min(unknown)}")
    orgs = access.all_orgs(tx)
    for name in sorted(scene.orgs):
        _require("organisation", name, orgs)
    access.put_scene(tx, scene)


def _require(noun: str, name: str, known: Collection[Named]) -> Named:
    by_name = {each.name: each for each in known}
    if name not in by_name:
        few = 0 < len(known) <= _MOST_NAMES_SUGGESTED
        advice = f"; {suggestion(name, by_name)}" if few else ""
        raise NotFound(f"there is no {noun} {quoted(name)}{advice}")
    return by_name[name]


def _require_free(noun: str, name: str, known: Iterable[Named]) -> None:
    for each in known:
        if each.name.casefold() == name.casefold():
            raise Refused(f"the {noun} {quoted(each.name)} exists already")


def _audit(tx: Transaction, by: str, action: str, old: Named | None, new: Named | None) -> None:
    if old != new and (subject := old or new):
        change = AuditEntry(
            at=tx.now,
            actor=by,
            topic="org" if isinstance(subject, Org) else "scene",
            subject=subject.name,
            action=action,
            old=old.to_json() if old else None,
            new=new.to_json() if new else None,
        )
        audit.add(tx, [change])
