"""The client's methods for organisations, and for the scenes that offer specs to them."""

from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted


class Organisations(Connection):
    @operation("GET /v1/orgs", Action.READ_CATALOGUE)
    def orgs(self) -> list[Org]:
        """Return an `Org` for each organisation, sorted by name.

        Raises only the errors that every method can raise.
        """
        return services.access.list_orgs(self._context)

    @operation("GET /v1/orgs/{name}", Action.READ_CATALOGUE)
    def get_org(self, name: str) -> Org:
        """Return the `Org` of this name, with its members and managers.

        Raises `NotFound` if there is no such organisation.
        """
        return services.access.get_org(self._context, arguments.label("org", name))

    @operation("POST /v1/orgs", creates=True, once=True)
    def add_org(self, name: str, members: Iterable[str] = (), *, by: str | None = None) -> Org:
        """Create an organisation with these members, and return its `Org`.

        Raises `Refused` if the name is taken, in any letter case.
        """
        org = Org(arguments.label("org", name), frozenset(arguments.labels("members", members)))
        return services.access.add_org(self._context, org, self._actor(by))

    @operation("PATCH /v1/orgs/{name}/members", once=True)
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
        join, leave = _added_and_removed(add, remove)
        name = arguments.label("org", org)
        return services.access.change_members(self._context, name, join, leave, self._actor(by))

    @operation("PATCH /v1/orgs/{name}/managers", once=True)
    def change_managers(
        self,
        org: str,
        *,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        by: str | None = None,
    ) -> Org:
        """Add and remove an organisation's managers, and return the changed `Org`.

        A manager may read and stop the jobs that the organisation pays for, and see its usage.

        Raises `NotFound` if there is no such organisation, or if a user in `remove` does not manage
        it. Raises `InvalidInput` if a user is in both lists.
        """
        name, changes = arguments.label("org", org), _added_and_removed(add, remove)
        return services.access.change_managers(self._context, name, *changes, self._actor(by))

    @operation("DELETE /v1/orgs/{name}", once=True)
    def remove_org(self, name: str, *, by: str | None = None) -> Org:
        """Delete an organisation, and return the `Org` as it was.

        Raises `NotFound` if there is no such organisation, and `Refused` while a scene names it or
        it pays for an active job.
        """
        return services.access.remove_org(
            self._context, arguments.label("org", name), self._actor(by)
        )

    @operation("GET /v1/scenes", Action.READ_CATALOGUE)
    def scenes(self) -> list[Scene]:
        """Return every `Scene`, sorted by name.

        Raises only the errors that every method can raise.
        """
        return services.access.list_scenes(self._context)

    @operation("POST /v1/scenes", creates=True, once=True)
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
        return services.access.add_scene(self._context, scene, self._actor(by))

    @operation("PATCH /v1/scenes/{name}")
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
        return services.access.edit_scene(
            self._context,
            arguments.label("scene", name),
            None if specs is None else _spec_ids(specs),
            None if orgs is None else frozenset(arguments.labels("orgs", orgs)),
            self._actor(by),
        )

    @operation("DELETE /v1/scenes/{name}", once=True)
    def remove_scene(self, name: str, *, by: str | None = None) -> Scene:
        """Delete a scene, and return the `Scene` as it was.

        Its specs become public, unless they are in another scene.

        Raises `NotFound` if there is no such scene.
        """
        return services.access.remove_scene(
            self._context, arguments.label("scene", name), self._actor(by)
        )


def _added_and_removed(
    add: Iterable[str], remove: Iterable[str]
) -> tuple[frozenset[str], frozenset[str]]:
    added = frozenset(arguments.labels("add", add))
    removed = frozenset(arguments.labels("remove", remove))
    if both := added & removed:
        raise InvalidInput(f"{quoted(min(both))} cannot be both added and removed")
    return added, removed


def _spec_ids(values: Iterable[int]) -> frozenset[int]:
    if not (ids := frozenset(arguments.count("specs", each) for each in values)):
        raise InvalidInput("specs: name at least one spec", field="specs")
    return ids
