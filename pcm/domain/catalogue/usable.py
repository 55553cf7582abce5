"""The catalogue as one user sees it."""

from collections.abc import Iterable, Set
from dataclasses import replace

from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.kinds import Kind
from pcm.domain.placement.fit import rank


def usable_specs(
    specs: Iterable[Spec], access: Access, memberships: Set[str], kind: Kind | None
) -> list[Spec]:
    """One spec for each source spec: the one that placement prefers, with the user's kinds."""
    best: dict[tuple[str, str], Spec] = {}
    for spec in sorted(specs, key=rank):
        kinds = frozenset(each for each in spec.kinds if access.allows(spec.id, each, memberships))
        if spec.available and spec.status is Shelf.ON and kinds and kind in (None, *kinds):
            best.setdefault((spec.platform, spec.source_id), replace(spec, kinds=kinds))
    return sorted(best.values(), key=_order)


def _order(spec: Spec) -> tuple[str | float, ...]:
    sizes = (spec.cards, spec.cpu, spec.memory_bytes, spec.shared_memory_bytes)
    return (spec.accelerator or "", spec.card or "", *(size or 0 for size in sizes), spec.id)
