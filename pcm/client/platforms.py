"""The client's methods for listing and cordoning platforms, and recording the data they have."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Platform
from pcm.domain.placement.copies import DataCopy


class Platforms(Connection):
    @operation("GET /v1/platforms", Action.READ_PLATFORMS)
    def platforms(self) -> list[Platform]:
        """Return each `Platform` as its workers last reported it, sorted by name.

        One that has left the configuration is listed only while it has active attempts.

        Raises only the errors that every method can raise.
        """
        return services.queries.list_platforms(self._context)

    @operation("PUT /v1/platforms/{name}/cordon")
    def cordon(
        self,
        platform: str,
        *,
        reason: str | None = None,
        duration: timedelta | str | None = None,
        drain: bool = False,
        by: str | None = None,
    ) -> Platform:
        """Place no new jobs on a platform, and return the changed `Platform`.

        The cordon lasts for `duration`, or else until `uncordon`. With `drain`, jobs that wait in
        the platform's own queue are also taken back, to be placed again.

        Raises `NotFound` if there is no such platform.
        """
        why = arguments.optional_label("reason", reason)
        length = None if duration is None else arguments.duration("duration", duration)
        return services.cordons.cordon(
            self._context, platform, self._actor(by), why, length, drain=drain
        )

    @operation("DELETE /v1/platforms/{name}/cordon")
    def uncordon(
        self, platform: str, *, reason: str | None = None, by: str | None = None
    ) -> Platform:
        """End a platform's cordon or drain, if it has one, and return the `Platform`.

        Raises `NotFound` if there is no such platform.
        """
        why = arguments.optional_label("reason", reason)
        return services.cordons.uncordon(self._context, platform, self._actor(by), why)

    @operation("PATCH /v1/data-copies")
    def add_data(
        self, data_type: str, name: str, on: Mapping[str, str], *, by: str | None = None
    ) -> list[DataCopy]:
        """Record what `@name` stands for on some platforms.

        `on` maps each platform to its own reference for the data, and replaces any earlier
        reference there.

        Returns every `DataCopy` that the data now has. Raises `NotFound` if a platform is unknown,
        and `InvalidInput` if `on` is empty.
        """
        references = {
            platform: arguments.reference(platform, reference) for platform, reference in on.items()
        }
        if not references:
            raise InvalidInput("on: name at least one platform")
        named = arguments.data_type(data_type), arguments.data_name(name)
        return services.data_copies.add(self._context, *named, references, self._actor(by))

    @operation("GET /v1/data-copies", Action.READ_CATALOGUE)
    def data(self, data_type: str | None = None, name: str | None = None) -> list[DataCopy]:
        """Return each `DataCopy` of this type and name, sorted by type, name and platform.

        Raises only the errors that every method can raise.
        """
        return services.data_copies.search(
            self._context,
            None if data_type is None else arguments.data_type(data_type),
            None if name is None else arguments.data_name(name),
        )

    @operation("DELETE /v1/data-copies", once=True)
    def remove_data(
        self, data_type: str, name: str, on: Iterable[str] = (), *, by: str | None = None
    ) -> list[DataCopy]:
        """Forget the copies of some data on these platforms, or on all. No data is deleted.

        Returns each `DataCopy` that was forgotten. Raises `NotFound` if no copy is recorded, or
        none on one of the platforms.
        """
        named = arguments.data_type(data_type), arguments.data_name(name)
        return services.data_copies.remove(
            self._context, *named, [on] if isinstance(on, str) else [*on], self._actor(by)
        )
