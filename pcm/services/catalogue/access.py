"""Lets operators list and edit organisations and scenes, which decide who may use a spec."""

from collections.abc import Callable, Collection, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.services.shared import idempotency
from pcm.services.shared.context import Context
from pcm.store import access, audit, specs
from pcm.store.database import Lock, Transaction

T = TypeVar("T")
Named = TypeVar("Named", Org, Scene)

_MAX_NAMES_SUGGESTED = 20


def list_orgs(context: Context) -> list[Org]:
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        return access.all_orgs(tx)


def get_org(context: Context, name: str) -> Org:
    return _require("organisation", name, list_orgs(context))


def add_org(context: Context, org: Org, by: str) -> Org:
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        _require_unused_name("organisation", org.name, access.all_orgs(tx))
        save_org(tx, by, "add", None, org)
    return org


def change_members(context: Context, name: str, join: Set[str], leave: Set[str], by: str) -> Org:
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        old = _require("organisation", name, access.all_orgs(tx))
        if non_members := leave - old.members:
            raise NotFound(f"{quoted(min(non_members))} is not a member of {quoted(name)}")
        new = replace(old, members=(old.members | join) - leave)
        save_org(tx, by, "members", old, new)
    return new


def change_managers(context: Context, name: str, add: Set[str], remove: Set[str], by: str) -> Org:
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        old = _require("organisation", name, access.all_orgs(tx))
        if others := remove - old.managers:
            raise NotFound(f"{quoted(min(others))} does not manage {quoted(name)}")
        new = replace(old, managers=(old.managers | add) - remove)
        save_org(tx, by, "managers", old, new)
    return new


def set_managed_orgs(tx: Transaction, user: str, names: Set[str], by: str) -> None:
    """Make a user the manager of these organisations and of no other. This takes the lock."""
    tx.lock(Lock.PLACEMENT)
    orgs = access.all_orgs(tx)
    for name in sorted(names):
        _require("organisation", name, orgs)
    for old in orgs:
        managers = old.managers | {user} if old.name in names else old.managers - {user}
        save_org(tx, by, "managers", old, replace(old, managers=managers))


def save_org(tx: Transaction, by: str, action: str, old: Org | None, new: Org) -> None:
    """Store an organisation with its audit entry, if it differs. The caller holds the lock."""
    if old != new:
        access.put_org(tx, new)
        _audit(tx, by, action, old, new)


def remove_org(context: Context, name: str, by: str) -> Org:
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        old = _require("organisation", name, access.all_orgs(tx))
        delete_org(tx, by, old, access.all_scenes(tx))
    return old


def delete_org(tx: Transaction, by: str, org: Org, scenes: Iterable[Scene]) -> None:
    """Delete an organisation, or raise `Refused` if it is in use. The caller holds the lock."""
    name = quoted(org.name)
    if scene := next((each for each in scenes if org.name in each.orgs), None):
        raise Refused(f"the scene {quoted(scene.name)} names {name}; edit the scene first")
    if job_id := access.active_job_of(tx, org.name):
        raise Refused(f"{name} pays for jobs that have not ended, such as {job_id}")
    access.remove_org(tx, org.name)
    _audit(tx, by, "remove", org, None)


def list_scenes(context: Context) -> list[Scene]:
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        return access.all_scenes(tx)


def get_scene(context: Context, name: str) -> Scene:
    return _require("scene", name, list_scenes(context))


def add_scene(context: Context, scene: Scene, by: str) -> Scene:
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        _require_unused_name("scene", scene.name, access.all_scenes(tx))
        _check_scene(tx, scene)
        save_scene(tx, by, None, scene)
    return scene


def edit_scene(
    context: Context,
    name: str,
    spec_ids: frozenset[int] | None,
    orgs: frozenset[str] | None,
    by: str,
) -> Scene:
    """Replace a scene's specs, its organisations, or both. None keeps the current value."""
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        new = old = _require("scene", name, access.all_scenes(tx))
        if spec_ids is not None:
            new = replace(new, specs=spec_ids)
        if orgs is not None:
            new = replace(new, orgs=orgs)
        _check_scene(tx, new)
        save_scene(tx, by, old, new)
    return new


def remove_scene(context: Context, name: str, by: str) -> Scene:
    context.require(Action.ADMINISTER)
    with _edit_transaction(context) as tx:
        old = _require("scene", name, access.all_scenes(tx))
        save_scene(tx, by, old, None)
    return old


def save_scene(tx: Transaction, by: str, old: Scene | None, new: Scene | None) -> None:
    """Store a checked scene, or with None delete the old one. The caller holds the lock."""
    if new:
        access.put_scene(tx, new)
        _audit(tx, by, "edit" if old else "add", old, new)
    elif old:
        access.remove_scene(tx, old.name)
        _audit(tx, by, "remove", old, None)


def as_one_edit(context: Context, work: Callable[[Context], T]) -> T:
    """Run work that reads organisations or scenes and then changes them, with no edit between."""
    context.require(Action.ADMINISTER)

    def under_the_lock(joined: Context) -> T:
        with joined.db.write() as tx:
            tx.lock(Lock.PLACEMENT)
        return work(joined)

    return idempotency.in_one_transaction(context, under_the_lock)


@contextmanager
def _edit_transaction(context: Context) -> Iterator[Transaction]:
    """Open a transaction under the placement lock, and wake placement after it commits.

    The lock makes edits run one at a time. It also waits for any placing pass that is under way, so
    no job is admitted under the old rules after an edit has returned.
    """
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        yield tx
    context.wake([WakeUp(Duty.PLACE)])


def _check_scene(tx: Transaction, scene: Scene) -> None:
    if unknown := scene.specs - {spec.id for spec in specs.search(tx)}:
        raise NotFound(f"there is no spec {min(unknown)}")
    orgs = access.all_orgs(tx)
    for name in sorted(scene.orgs):
        _require("organisation", name, orgs)


def _require(noun: str, name: str, known: Collection[Named]) -> Named:
    by_name = {each.name: each for each in known}
    if name not in by_name:
        few = 0 < len(known) <= _MAX_NAMES_SUGGESTED
        advice = f"; {suggestion(name, by_name)}" if few else ""
        raise NotFound(f"there is no {noun} {quoted(name)}{advice}")
    return by_name[name]


def _require_unused_name(noun: str, name: str, known: Iterable[Named]) -> None:
    """Raise `Refused` if the name is taken. Names that differ only in case count as the same."""
    for each in known:
        if each.name.casefold() == name.casefold():
            raise Refused(f"the {noun} {quoted(each.name)} exists already")


def _audit(tx: Transaction, by: str, action: str, old: Named | None, new: Named | None) -> None:
    """Add an audit entry, unless the edit changed nothing."""
    if old != new and (subject := old or new):
        entry = AuditEntry(
            at=tx.now,
            actor=by,
            topic="org" if isinstance(subject, Org) else "scene",
            subject=subject.name,
            action=action,
            old=_audited(old) if old else None,
            new=_audited(new) if new else None,
        )
        audit.add(tx, [entry])


def _audited(record: Org | Scene) -> dict[str, Any]:
    """Return the record's JSON. Most organisations have no managers, and then none are listed."""
    return {key: value for key, value in record.to_json().items() if value or key != "managers"}
