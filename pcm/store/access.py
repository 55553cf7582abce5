"""Organisations, their members, and scenes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.states import JobState
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.catalogue import members, orgs, scene_orgs, scene_specs, scenes
from pcm.store.tables.jobs import jobs

_SCENES = sa.select(scenes).order_by(scenes.c.name)


def memberships(tx: Transaction, users: Iterable[str]) -> defaultdict[str, set[str]]:
    """Each user's organisations."""
    return _grouped(tx, sa.select(members).where(among(members.c.user, list(set(users)))))


def all_orgs(tx: Transaction) -> list[Org]:
    users = _grouped(tx, sa.select(members.c.org, members.c.user))
    return [Org(name, frozenset(users[name])) for name in sorted(tx.run(sa.select(orgs)).scalars())]


def put_org(tx: Transaction, org: Org) -> None:
    tx.run(tx.insert(orgs).values(name=org.name).on_conflict_do_nothing())
    tx.run(members.delete().where(members.c.org == org.name))
    tx.run(members.insert(), [{"org": org.name, "user": user} for user in org.members])


def remove_org(tx: Transaction, name: str) -> None:
    tx.run(members.delete().where(members.c.org == name))
    tx.run(orgs.delete().where(orgs.c.name == name))


def active_job_of(tx: Transaction, org: str) -> str | None:
    active = jobs.c.state.in_([state for state in JobState if not state.final])
    job_id: str | None = tx.run(
        sa.select(jobs.c.id).where(active, jobs.c.org == org).limit(1)
    ).scalar()
    return job_id


def put_scene(tx: Transaction, scene: Scene) -> None:
    name = scene.name
    remove_scene(tx, name)
    tx.run(scenes.insert().values(name=name, kind=scene.kind))
    # In the order in which a sync locks specs.
    tx.run(scene_specs.insert(), [{"scene": name, "spec_id": x} for x in sorted(scene.specs)])
    tx.run(scene_orgs.insert(), [{"scene": name, "org": org} for org in scene.orgs])


def remove_scene(tx: Transaction, name: str) -> None:
    tx.run(scenes.delete().where(scenes.c.name == name))


def all_scenes(tx: Transaction) -> list[Scene]:
    found = tx.run(_SCENES).all()
    if not found:
        return []
    specs, named = _grouped(tx, sa.select(scene_specs)), _grouped(tx, sa.select(scene_orgs))
    return [
        Scene(name=name, kind=kind, specs=frozenset(specs[name]), orgs=frozenset(named[name]))
        for name, kind in found
    ]


def _grouped(tx: Transaction, pairs: sa.Executable) -> defaultdict[str, set[Any]]:
    groups: defaultdict[str, set[Any]] = defaultdict(set)
    for key, value in tx.run(pairs):
        groups[key].add(value)
    return groups
