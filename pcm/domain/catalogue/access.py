"""Who may use which specs. A spec in no scene is public; one in a scene is offered only there."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any

from pcm.domain.kinds import Kind


@dataclass(frozen=True)
class Org:
    name: str
    members: frozenset[str] = frozenset()

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "members": sorted(self.members)}


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Offers specs for one kind of job, to everyone or only to members of `orgs`."""

    name: str
    kind: Kind
    specs: frozenset[int]
    """Their ids."""
    orgs: frozenset[str] = frozenset()

    @property
    def public(self) -> bool:
        return not self.orgs

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind.value,
            "specs": sorted(self.specs),
            "public": self.public,
            "orgs": sorted(self.orgs),
        }


class Access:
    def __init__(self, scenes: Iterable[Scene] = ()) -> None:
        self._by_spec: dict[int, list[Scene]] = {}
        for scene in scenes:
            for spec_id in scene.specs:
                self._by_spec.setdefault(spec_id, []).append(scene)

    def allows(self, spec_id: int, kind: Kind, memberships: Set[str]) -> bool:
        return spec_id not in self._by_spec or any(
            scene.kind is kind and (scene.public or not scene.orgs.isdisjoint(memberships))
            for scene in self._by_spec[spec_id]
        )
