"""One platform in full: how it stands, what it offers and how busy it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.views import Platform
from pcm.domain.kinds import Kind
from pcm.domain.platforms.inquiries import Load


@dataclass(frozen=True, kw_only=True)
class Overview:
    platform: Platform
    running: int
    """This installation's own attempts. `load` counts everyone's."""
    resources: tuple[Spec, ...]
    load: tuple[Load, ...] | None
    """None if the platform does not report it, or did not answer."""
    problem: str | None
    """Why the balance may be an older one, or the load is missing."""

    def to_json(self) -> dict[str, Any]:
        return self.platform.to_json() | {
            "running": self.running,
            "resources": [spec.to_json() for spec in self.resources],
            "load": None if self.load is None else [each.to_json() for each in self.load],
            "problem": self.problem,
        }


def largest(specs: Iterable[Spec]) -> tuple[Spec, ...]:
    """For each card and kind of job, the largest size on offer.

    Each is a real spec: the most cards of one and the most memory of another could not be had.
    """
    best: dict[tuple[str | None, str | None, int | None, Kind], Spec] = {}
    for spec in sorted(specs, key=_size):
        for kind in spec.kinds if spec.available else ():
            best[spec.accelerator, spec.card, spec.card_memory_bytes, kind] = spec
    distinct = {spec.id: spec for spec in best.values()}.values()
    return tuple(sorted(distinct, key=lambda spec: (spec.card or "", _size(spec))))


def _size(spec: Spec) -> tuple[float, ...]:
    return spec.cards, spec.cpu or 0, spec.memory_bytes or 0, -spec.id
