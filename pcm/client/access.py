"""Organisations, and the scenes that offer specs to them."""

from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import quoted
from pcm.services.catalogue import access


class Organisations(Connection):
    def orgs(self) -> list[Org]:
        return access.list_orgs(self._context)

    def get_org(self, name: str) -> Org:
        return access.get_org(self._context, arguments.label("org", name))

    def add_org(self, name: str, members: Iterable[str] = (), *, by: str | None = None) -> Org:
        org = Org(arguments.label("org", name), frozenset(arguments.labels("members", members)))
        return access.add_org(self._context, org, actor(by))

    def change_members(
        self,
        org: str,
        *,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        by: str | None = None,
    ) -> Org:
        """Jobs that were accepted earlier keep their payer."""
        join = frozenset(arguments.labels("add", add))
        leave = frozenset(arguments.labels("remove", remove))
        if both := join & leave:
            raise InvalidInput(f"{quoted(min(both))} cannot be both added and removed")
        name = arguments.label("org", org)
        return access.change_members(self._context, name, join, leave, actor(by))

    def remove_org(self, name: str, *, by: str | None = None) -> Org:
        """Refused while a scene names it or it has active jobs."""
        return access.remove_org(self._context, arguments.label("org", name), actor(by))

    def scenes(self) -> list[Scene]:
        return access.list_scenes(self._context)

    def add_scene(
        self,
        name: str,
        *,
        kind: str,
        specs: Iterable[int],
        orgs: Iterable[str] = (),
        by: str | None = None,
    ) -> Scene:
        """Offer specs for one kind of job to these organisations or, with none, to everyone."""
        scene = Scene(
            name=arguments.label("scene", name),
            kind=arguments.job_kind(kind),
            specs=_spec_ids(specs),
            orgs=frozenset(arguments.labels("orgs", orgs)),
        )
        return access.add_scene(self._context, scene, actor(by))

    def edit_scene(
        self,
        name: str,
        *,
        specs: Iterable[int] | None = None,
        orgs: Iterable[str] | None = None,
        by: str | None = None,
    ) -> Scene:
        """Replace the lists that are given. An empty `orgs` makes the scene public."""
        return access.edit_scene(
            self._context,
            arguments.label("scene", name),
            None if specs is None else _spec_ids(specs),
            None if orgs is None else frozenset(arguments.labels("orgs", orgs)),
            actor(by),
        )

    def remove_scene(self, name: str, *, by: str | None = None) -> Scene:
        """Its specs become public, unless they are in another scene."""
        return access.remove_scene(self._context, arguments.label("scene", name), actor(by))


def _spec_ids(values: Iterable[int]) -> frozenset[int]:
    if not (ids := frozenset(arguments.count("specs", each) for each in values)):
        raise InvalidInput("specs: name at least one spec")
    return ids
