"""Organisations, their members, and scenes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from pcm.domain.access import Scene
from pcm.store.database import Transaction
from pcm.store.tables import members, scene_orgs, scene_specs, scenes


def memberships(tx: Transaction, users: Iterable[str]) -> defaultdict[str, set[str]]:
    """Each user's organisations."""
    return _grouped(tx, sa.select(members).where(tx.among(members.c.user, list(set(users)))))


def all_scenes(tx: Transaction) -> list[Scene]:
    found = tx.run(sa.select(scenes).order_by(scenes.c.name)).all()
    if not found:
        return []
    specs, orgs = _grouped(tx, sa.select(scene_specs)), _grouped(tx, sa.select(scene_orgs))
    return [
        Scene(
            name=name,
            kind=kind,
            public=public,
            spec_ids=frozenset(specs[name]),
            orgs=frozenset(orgs[name]),
        )
        for name, kind, public in found
    ]


def _grouped(tx: Transaction, pairs: sa.Executable) -> defaultdict[str, set[Any]]:
    groups: defaultdict[str, set[Any]] = defaultdict(set)
    for key, value in tx.run(pairs):
        groups[key].add(value)
    return groups
