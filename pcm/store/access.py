"""Queries for organisations, their members and managers, and scenes.

Callers take `Lock.PLACEMENT` before they change any of these.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.placement.consumption import Owner
from pcm.domain.states import JobState
from pcm.store import catalogue_edits, queue_changes
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.catalogue import members, orgs, scene_orgs, scene_specs, scenes
from pcm.store.tables.identity import managers
from pcm.store.tables.jobs import jobs
from pcm.store.tables.upkeep import installation

_ORG_REQUIRED = sa.select(installation.c.require_org)
_MEMBERSHIPS = sa.select(members).where(among(members.c.user))
_SCENES = sa.select(scenes).order_by(scenes.c.name)


def memberships(tx: Transaction, users: Iterable[str]) -> defaultdict[str, set[str]]:
    """Return each user's organisations. A user who has none maps to an empty set."""
    return _grouped(tx, _MEMBERSHIPS, among=list(set(users)))


def all_orgs(tx: Transaction) -> list[Org]:
    """Return every organisation with its members and managers, sorted by name."""
    users = _grouped(tx, sa.select(members.c.org, members.c.user))
    managing = _grouped(tx, sa.select(managers.c.org, managers.c.user))
    names = sorted(tx.run(sa.select(orgs)).scalars())
    return [Org(name, frozenset(users[name]), frozenset(managing[name])) for name in names]


def put_org(tx: Transaction, org: Org) -> None:
    """Create the organisation if it is new, and replace its members and managers."""
    tx.run(tx.insert(orgs).values(name=org.name).on_conflict_do_nothing())
    _remove_members(tx, org.name, staying=org.members)
    tx.run(members.insert(), [{"org": org.name, "user": user} for user in org.members])
    tx.run(managers.delete().where(managers.c.org == org.name))
    tx.run(managers.insert(), [{"org": org.name, "user": user} for user in org.managers])


def remove_org(tx: Transaction, name: str) -> None:
    """Delete an organisation and its memberships. No scene may still name it."""
    _remove_members(tx, name, staying=frozenset())
    tx.run(orgs.delete().where(orgs.c.name == name))


def active_job_of(tx: Transaction, org: str) -> str | None:
    """Return the id of any one active job that the organisation pays for, or None."""
    active = jobs.c.state.in_([state for state in JobState if not state.final])
    job_id: str | None = tx.run(
        sa.select(jobs.c.id).where(active, jobs.c.org == org).limit(1)
    ).scalar()
    return job_id


def put_scene(tx: Transaction, scene: Scene) -> None:
    """Create a scene, or replace the one of the same name."""
    name = scene.name
    remove_scene(tx, name)
    tx.run(scenes.insert().values(name=name, kind=scene.kind))
    # The foreign key locks each spec. A sync locks specs in id order, so the same order here avoids
    # deadlock.
    tx.run(scene_specs.insert(), [{"scene": name, "spec_id": x} for x in sorted(scene.specs)])
    tx.run(scene_orgs.insert(), [{"scene": name, "org": org} for org in scene.orgs])


def remove_scene(tx: Transaction, name: str) -> None:
    """Delete a scene. Its rows in `scene_specs` and `scene_orgs` are deleted with it."""
    catalogue_edits.note(tx)
    tx.run(scenes.delete().where(scenes.c.name == name))


def all_scenes(tx: Transaction) -> list[Scene]:
    """Return every scene with its specs and organisations, sorted by name."""
    found = tx.run(_SCENES).all()
    if not found:
        return []
    spec_ids, org_names = _grouped(tx, sa.select(scene_specs)), _grouped(tx, sa.select(scene_orgs))
    return [
        Scene(
            name=name, kind=kind, specs=frozenset(spec_ids[name]), orgs=frozenset(org_names[name])
        )
        for name, kind in found
    ]


def _remove_members(tx: Transaction, org: str, staying: frozenset[str]) -> None:
    """Delete all of an organisation's memberships, and tell the scheduler whose will differ."""
    removed = tx.run(members.delete().where(members.c.org == org).returning(members.c.user))
    changed = staying.symmetric_difference(removed.scalars())
    queue_changes.note_new_rules(tx, [Owner("user", user) for user in sorted(changed)])


def _grouped(
    tx: Transaction, pairs: sa.Executable, **parameters: Any
) -> defaultdict[str, set[Any]]:
    """Run a query for (key, value) pairs, and return the set of values for each key."""
    groups: defaultdict[str, set[Any]] = defaultdict(set)
    for key, value in tx.run(pairs, **parameters):
        groups[key].add(value)
    return groups


def org_required(tx: Transaction) -> bool:
    """Return whether the installation refuses a job that no organisation pays for."""
    return bool(tx.run(_ORG_REQUIRED).scalar_one())


def set_org_required(tx: Transaction, required: bool) -> None:
    tx.run(installation.update().values(require_org=required))
