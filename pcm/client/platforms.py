"""Platforms, and the data that they hold."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.views import Platform
from pcm.domain.placement.copies import DataCopy
from pcm.services.placement import cordons, data_copies
from pcm.services.shared import queries


class Platforms(Connection):
    def platforms(self) -> list[Platform]:
        return queries.list_platforms(self._context)

    def cordon(
        self,
        platform: str,
        *,
        reason: str | None = None,
        duration: timedelta | str | None = None,
        drain: bool = False,
        by: str | None = None,
    ) -> Platform:
        """Place no new jobs there. `drain` also takes back those in the platform's own queue."""
        why = arguments.optional_label("reason", reason)
        lasts = None if duration is None else arguments.duration("duration", duration)
        return cordons.cordon(self._context, platform, actor(by), why, lasts, drain=drain)

    def uncordon(
        self, platform: str, *, reason: str | None = None, by: str | None = None
    ) -> Platform:
        why = arguments.optional_label("reason", reason)
        return cordons.uncordon(self._context, platform, actor(by), why)

    def add_data(
        self, data_type: str, name: str, on: Mapping[str, str], *, by: str | None = None
    ) -> list[DataCopy]:
        """Record what `@name` stands for on each of these platforms."""
        references = {k: arguments.reference(k, reference) for k, reference in on.items()}
        if not references:
            raise InvalidInput("on: name at least one platform")
        named = arguments.data_type(data_type), arguments.data_name(name)
        return data_copies.add(self._context, *named, references, actor(by))

    def data(self, data_type: str | None = None, name: str | None = None) -> list[DataCopy]:
        return data_copies.search(
            self._context,
            None if data_type is None else arguments.data_type(data_type),
            None if name is None else arguments.data_name(name),
        )

    def remove_data(
        self, data_type: str, name: str, on: Iterable[str] = (), *, by: str | None = None
    ) -> list[DataCopy]:
        """Forget its copies on these platforms, or all of them. The data itself is untouched."""
        named = arguments.data_type(data_type), arguments.data_name(name)
        return data_copies.remove(
            self._context, *named, [on] if isinstance(on, str) else [*on], actor(by)
        )
