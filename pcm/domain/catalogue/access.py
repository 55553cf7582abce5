"""Decides who may use which specs.

A spec that is in no scene is open to everyone. A spec that is in any scene may be used only as its
scenes allow.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Derived,
)
from pcm.domain.kinds import Kind


@dataclass(frozen=True)
class Org(JsonRecord):
    """An organisation: a group of users that can pay for jobs and have quotas and scenes."""

    name: str
    members: frozenset[str] = frozenset()
    managers: frozenset[str] = frozenset()
    """The users who may read and stop the jobs that it pays for. They need not be members."""


@dataclass(frozen=True, kw_only=True)
class Scene(JsonRecord):
    """Offers specs for one kind of job, to the members of `orgs`, or to everyone if it has none."""

    name: str
    kind: Kind
    specs: frozenset[int]
    """The ids of the specs."""
    orgs: frozenset[str] = frozenset()

    @property
    def public(self) -> bool:
        """Whether the scene is for everyone."""
        return not self.orgs

    _json_keys = ("name", "kind", "specs", Derived("public"))


class Access:
    """The scenes, indexed by spec."""

    def __init__(self, scenes: Iterable[Scene] = ()) -> None:
        self._by_spec: dict[int, list[Scene]] = {}
        for scene in scenes:
            for spec_id in scene.specs:
                self._by_spec.setdefault(spec_id, []).append(scene)

    @property
    def has_scenes(self) -> bool:
        return bool(self._by_spec)

    def allows(self, spec_id: int, kind: Kind, memberships: Set[str]) -> bool:
        """Return whether a member of these organisations may use the spec for this kind of job."""
        return spec_id not in self._by_spec or any(
            scene.kind is kind and (scene.public or not scene.orgs.isdisjoint(memberships))
            for scene in self._by_spec[spec_id]
        )
