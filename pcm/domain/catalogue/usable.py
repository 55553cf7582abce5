"""Lists the specs that one user may use."""

from collections.abc import Iterable, Set
from dataclasses import replace

from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.kinds import Kind
from pcm.domain.placement.fit import rank


def usable_specs(
    specs: Iterable[Spec], access: Access, memberships: Set[str], kind: Kind | None
) -> list[Spec]:
    """Return the shelved, available specs that a member of these organisations may use.

    If a platform has one `source_id` in several queues, only the spec that placement prefers is
    returned. Each spec's `kinds` are reduced to those that the user may use it for.
    """
    best: dict[tuple[str, str], Spec] = {}
    for spec in sorted(specs, key=rank):
        kinds = frozenset(each for each in spec.kinds if access.allows(spec.id, each, memberships))
        if spec.available and spec.status is Shelf.ON and kinds and kind in (None, *kinds):
            best.setdefault((spec.platform, spec.source_id), replace(spec, kinds=kinds))
    return sorted(best.values(), key=_display_order)


def _display_order(spec: Spec) -> tuple[str | float, ...]:
    sizes = (spec.cards, spec.cpu, spec.memory_bytes, spec.shared_memory_bytes)
    return (spec.accelerator or "", spec.card or "", *(size or 0 for size in sizes), spec.id)
