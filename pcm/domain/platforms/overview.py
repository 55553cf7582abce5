"""An overview of one platform: its state, what it offers and how busy it is."""

from collections.abc import Iterable
from dataclasses import dataclass

from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.views import Platform
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Flattened,
)
from pcm.domain.kinds import Kind
from pcm.domain.platforms.inquiries import Load


@dataclass(frozen=True, kw_only=True)
class Overview(JsonRecord):
    """A platform with what it offers and how busy it is."""

    platform: Platform
    running: int
    """How many of this installation's attempts are running. `load` counts everyone's jobs."""
    resources: tuple[Spec, ...]
    """The largest spec on offer for each card and kind of job."""
    load: tuple[Load, ...] | None
    """How busy the platform is, or None if it does not report that or did not answer."""
    problem: str | None
    """Why the balance may be out of date or the load is missing, if either is so."""

    _json_keys = (Flattened("platform"),)


def largest(specs: Iterable[Spec]) -> tuple[Spec, ...]:
    """Return the largest available spec for each card and kind of job.

    Each result is a real spec. Combining the most cards of one spec with the most memory of another
    would show a size that no job could get.
    """
    best: dict[tuple[str | None, str | None, int | None, Kind], Spec] = {}
    for spec in sorted(specs, key=_size_order):
        for kind in spec.kinds if spec.available else ():
            best[spec.accelerator, spec.card, spec.card_memory_bytes, kind] = spec
    distinct = {spec.id: spec for spec in best.values()}.values()
    return tuple(sorted(distinct, key=lambda spec: (spec.card or "", _size_order(spec))))


def _size_order(spec: Spec) -> tuple[float, ...]:
    return spec.cards, spec.cpu or 0, spec.memory_bytes or 0, -spec.id
