"""What is known of the machine that a past job ran on, and finding its spec from that."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pcm.domain.cards import CPU, identify_accelerator, identify_card, memory_in_name
from pcm.domain.catalogue.specs import SIZE_FIELDS, Shelf, Spec, flaw_in
from pcm.domain.parsing.field_errors import quoted

_MOST_IDS_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class Footprint:
    """One node of a job, in the terms of an `Offer`. What is not known is None."""

    source_id: str | None = None
    centre: str | None = None
    queue: str | None = None
    accelerator: str | None = None
    card: str | None = None
    cards: int | None = None
    cpu: float | None = None
    memory_bytes: int | None = None
    card_memory_bytes: int | None = None
    shared_memory_bytes: int | None = None

    def stated(self, *names: str) -> dict[str, Any]:
        """The known ones among these fields, or among all."""
        values = ((name, getattr(self, name)) for name in names or vars(self))
        return {name: value for name, value in values if value not in (None, "")}

    def over(self, other: "Footprint") -> "Footprint":
        """This, with its gaps filled from the other."""
        return Footprint(**(vars(other) | self.stated()))


def spec_for(platform: str, footprint: Footprint, known: Sequence[Spec]) -> Spec | str:
    """Its spec, which has the id 0 if the catalogue lacks it; or else why there is none."""
    wanted = _in_catalogue_terms(footprint)
    place, size = wanted.stated("centre", "queue"), wanted.stated(*SIZE_FIELDS)
    # A flavour may have been resized since, so a size that is known has the last word.
    flavoured = [
        spec
        for spec in known
        if spec.source_id == wanted.source_id
        and all(getattr(spec, name) in (None, value) for name, value in size.items())
    ]
    matches = _at(place, flavoured)
    if not matches and len({spec.size for spec in flavoured}) == 1:
        # The flavour has left the job's queue, but another queue tells its size.
        elsewhere = Footprint(**{name: getattr(flavoured[0], name) for name in SIZE_FIELDS})
        return _retired_spec(platform, wanted.over(elsewhere), known)
    if not matches and (wanted.cards is not None or wanted.cpu is not None):
        matches = _at(place, [spec for spec in known if _has(spec, size)])
        exact = tuple(size.get(name) for name in SIZE_FIELDS)
        matches = [spec for spec in matches if spec.size == exact] or matches
    # Specs that a backfill made must not turn a later job's one match into two.
    matches = [spec for spec in matches if spec.kinds] or matches
    if len(matches) > 1:
        ids = ", ".join(str(spec.id) for spec in matches[:_MOST_IDS_SHOWN])
        return f"{len(matches)} specs match ({ids}); give its flavour, centre or queue"
    if matches:
        return matches[0]
    if wanted.cards is not None:
        return _retired_spec(platform, wanted, known)
    if wanted.source_id:
        return f"no spec has the flavour {quoted(wanted.source_id)}, and its size is not known"
    return "neither its flavour nor its number of cards is known"


def _in_catalogue_terms(footprint: Footprint) -> Footprint:
    footprint = replace(footprint, cpu=footprint.cpu and float(footprint.cpu))
    if footprint.cards == 0:
        # Records of such jobs often name the card of their queue.
        return replace(footprint, accelerator=CPU, card=None, card_memory_bytes=None)
    accelerator = footprint.accelerator and identify_accelerator(footprint.accelerator)
    card = identify_card(footprint.card) if footprint.card else None
    return replace(
        footprint,
        accelerator=(card.accelerator if card else None) or accelerator,
        card=card.name if card else None,
        card_memory_bytes=footprint.card_memory_bytes or memory_in_name(footprint.card),
    )


def _at(place: dict[str, object], specs: Sequence[Spec]) -> list[Spec]:
    """Failing those exactly there, those of a platform that does not tell its places apart."""
    return [spec for spec in specs if _has(spec, place)] or [
        spec
        for spec in specs
        if spec.kinds and all(getattr(spec, name) in ("", value) for name, value in place.items())
    ]


def _has(spec: Spec, values: dict[str, object]) -> bool:
    return all(getattr(spec, name) == value for name, value in values.items())


def _retired_spec(platform: str, wanted: Footprint, known: Sequence[Spec]) -> Spec | str:
    """It is offered for no kind of job, so it has no bearing on which jobs are accepted."""
    spec = Spec(
        id=0,
        platform=platform,
        centre=wanted.centre or "",
        queue=wanted.queue or "",
        source_id=wanted.source_id or "",
        kinds=frozenset(),
        status=Shelf.OFF,
        available=False,
        synced=False,
        **{name: getattr(wanted, name) for name in SIZE_FIELDS},
    )
    if not spec.source_id or any(each.key == spec.key for each in known):
        digest = hashlib.blake2s(repr(spec.size).encode(), digest_size=6).hexdigest()
        spec = replace(spec, source_id=f"{spec.source_id or 'past'}-{digest}")
    return flaw_in(spec) or next((each for each in known if each.key == spec.key), spec)
