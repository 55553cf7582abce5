"""The client's methods for organisations, and for the scenes that offer specs to them."""

from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import quoted
from pcm.services.catalogue import access


class Organisations(Connection):
    def orgs(self) -> list[Org]:
        """Return an `Org` for each organisation, sorted by name.

        Raises only the errors that every method can raise.
        """
        return access.list_orgs(self._context)

    def get_org(self, name: str) -> Org:
        """Return the `Org` of this name, with its members.

        Raises `NotFound` if there is no such organisation.
        """
        return access.get_org(self._context, arguments.label("org", name))

    def add_org(self, name: str, members: Iterable[str] = (), *, by: str | None = None) -> Org:
        """Create an organisation with these members, and return its `Org`.

        Raises `Refused` if the name is taken, in any letter case.
        """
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
        """Add and remove an organisation's members, and return the changed `Org`.

        A job that was accepted earlier is still charged to the same organisation.

        Raises `NotFound` if there is no such organisation, or if a user in `remove` is not a
        member. Raises `InvalidInput` if a user is in both lists.
        """
        join = frozenset(arguments.labels("add", add))
        leave = frozenset(arguments.labels("remove", remove))
        if both := join & leave:
            raise InvalidInput(f"{quoted(min(both))} cannot be both added and removed")
        name = arguments.label("org", org)
        return access.change_members(self._context, name, join, leave, actor(by))

    def remove_org(self, name: str, *, by: str | None = None) -> Org:
        """Delete an organisation, and return the `Org` as it was.

        Raises `NotFound` if there is no such organisation, and `Refused` while a scene names it or
        it pays for an active job.
        """
        return access.remove_org(self._context, arguments.label("org", name), actor(by))

    def scenes(self) -> list[Scene]:
        """Return every `Scene`, sorted by name.

        Raises only the errors that every method can raise.
        """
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
        """Offer specs for one kind of job to some organisations, and return the new `Scene`.

        With no `orgs`, the specs are offered to everyone.

        Raises `Refused` if the name is taken, in any letter case; `NotFound` if a spec or an
        organisation is unknown; and `InvalidInput` if `specs` is empty.
        """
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
        """Replace a scene's specs, its organisations or both, and return the changed `Scene`.

        A list that is left out stays as it is. An empty `orgs` makes the scene public.

        Raises `NotFound` if the scene, a spec or an organisation is unknown, and `InvalidInput` if
        `specs` is empty.
        """
        return access.edit_scene(
            self._context,
            arguments.label("scene", name),
            None if specs is None else _spec_ids(specs),
            None if orgs is None else frozenset(arguments.labels("orgs", orgs)),
            actor(by),
        )

    def remove_scene(self, name: str, *, by: str | None = None) -> Scene:
        """Delete a scene, and return the `Scene` as it was.

        Its specs become public, unless they are in another scene.

        Raises `NotFound` if there is no such scene.
        """
        return access.remove_scene(self._context, arguments.label("scene", name), actor(by))


def _spec_ids(values: Iterable[int]) -> frozenset[int]:
    if not (ids := frozenset(arguments.count("specs", each) for each in values)):
        raise InvalidInput("specs: name at least one spec")
    return ids
