"""Translates between the ids of an installation's specs and the names that a declaration uses."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from pcm.domain.catalogue.specs import Spec
from pcm.domain.declaration.document import SpecName
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion_among_many


class SpecNames:
    """`platforms` are all those that the installation knows, including the `retired` ones."""

    def __init__(
        self, specs: Iterable[Spec], platforms: Collection[str], retired: Collection[str] = ()
    ) -> None:
        self.by_id = {spec.id: spec for spec in specs}
        self._retired = retired
        self._by_source: dict[str, dict[str, list[Spec]]] = defaultdict(
            dict, {name: {} for name in platforms}
        )
        for spec in self.by_id.values():
            self._by_source[spec.platform].setdefault(spec.source_id, []).append(spec)

    def find(self, name: SpecName, *path: str | int) -> Spec | None:
        """Return the one spec with this name, or None if it is missing and optional.

        Otherwise raise a `FieldError` for the entry at `path`.
        """
        same_source = self._by_source.get(name.platform, {}).get(name.source_id, [])
        found = [
            spec
            for spec in same_source
            if name.centre in (None, spec.centre) and name.queue in (None, spec.queue)
        ]
        if len(found) == 1:
            return found[0]
        if not found and name.optional:
            return None
        if not same_source:
            raise self._unknown(name, *path)
        places = "; ".join(sorted(map(_describe_place, found or same_source))[:10])
        problem = "is in several places, so give" if found else "is elsewhere, so check"
        cause = f"{quoted(name.source_id)} {problem} its centre and queue: {places}"
        raise FieldError(cause, *path)

    def entry(self, spec_id: int) -> dict[str, Any]:
        """Return the keys that name a spec in a file.

        It is optional if a new installation would not get it by syncing.
        """
        spec = self.by_id[spec_id]
        same_source = self._by_source[spec.platform][spec.source_id]
        entry: dict[str, Any] = {"platform": spec.platform, "source_id": spec.source_id}
        # A centre or a queue is written even if no other spec has this source id yet. Otherwise the
        # file would stop applying on the day that the platform offers the same size elsewhere.
        for key in ("centre", "queue"):
            if any(getattr(each, key) for each in same_source):
                entry[key] = getattr(spec, key)
        comes_by_sync = spec.synced and spec.available and spec.platform not in self._retired
        return entry if comes_by_sync else entry | {"optional": True}

    def describe(self, spec_id: int) -> str:
        return describe_spec(self.by_id[spec_id])

    def _unknown(self, name: SpecName, *path: str | int) -> FieldError:
        if name.platform not in self._by_source:
            advice = suggestion_among_many(name.platform, self._by_source)
            cause = f"there is no platform {quoted(name.platform)}{advice}"
            return FieldError(cause, *path, "platform")
        sources = self._by_source[name.platform]
        advice = suggestion_among_many(name.source_id, sources)
        if not sources:
            advice = "; it has none yet, so run `pcm specs sync` first"
        cause = f"{name.platform} has no spec {quoted(name.source_id)}{advice}"
        return FieldError(cause, *path, "source_id")


def describe_spec(spec: Spec | SpecName) -> str:
    """Return text such as `hpc/gpu/4xA100`: the platform, any centre and queue, and source id."""
    return "/".join(filter(None, (spec.platform, spec.centre, spec.queue, spec.source_id)))


def _describe_place(spec: Spec) -> str:
    return f"centre {quoted(spec.centre)}, queue {quoted(spec.queue)}"
