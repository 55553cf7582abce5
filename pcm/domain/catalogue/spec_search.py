"""Narrows the catalogue down as an operator browses it."""

from dataclasses import dataclass
from enum import StrEnum

from pcm.domain import cards
from pcm.domain.catalogue.access import Scene
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.kinds import Kind


class SpecStatus(StrEnum):
    """A spec's status and its availability in one word. Only specs that are `ON` get jobs."""

    UNVERIFIED = Shelf.UNVERIFIED.value
    ON = Shelf.ON.value
    OFF = Shelf.OFF.value
    WITHDRAWN = "withdrawn"

    @classmethod
    def of(cls, spec: Spec) -> "SpecStatus":
        return cls(spec.status) if spec.available else cls.WITHDRAWN


@dataclass(frozen=True, kw_only=True)
class SpecSearch:
    """What to look for. A field that is None matches every spec."""

    platform: str | None = None
    card: str | None = None
    kind: Kind | None = None
    standing: SpecStatus | None = None
    scene: Scene | None = None
    text: str | None = None
    """Words of which each is the spec's id, or part of one of its names, in any letter case."""

    def matches(self, spec: Spec) -> bool:
        return (
            self.platform in (None, spec.platform)
            and self.kind in (None, *spec.kinds)
            and (self.standing is None or self.standing is SpecStatus.of(spec))
            and (self.scene is None or spec.id in self.scene.specs)
            and (self.card is None or cards.is_match(self.card, spec.card))
            and (self.text is None or _has_words(spec, self.text))
        )


def queue_of(spec: Spec) -> tuple[str, ...]:
    """Return what the specs of one `Queue` share."""
    return (spec.platform, spec.centre, spec.queue, spec.accelerator or "", spec.card or "")


def by_queue_and_size(spec: Spec) -> tuple[tuple[str, ...], int, float, int, int]:
    return queue_of(spec), spec.cards, spec.cpu or 0, spec.memory_bytes or 0, spec.id


def _has_words(spec: Spec, text: str) -> bool:
    names = " ".join((*queue_of(spec), spec.source_id)).casefold()
    return all(word == str(spec.id) or word in names for word in text.casefold().split())
