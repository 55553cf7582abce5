"""Finds the spec that an imported job ran on, from what is known about its machine."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pcm.domain.cards import CPU, identify_accelerator, identify_card, memory_in_name
from pcm.domain.catalogue.specs import SIZE_FIELDS, Shelf, Spec, why_unstorable
from pcm.domain.parsing.field_errors import quoted

_MAX_IDS_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class Footprint:
    """What is known about one node of a job. The fields mean what they do in `Offer`.

    A value that is not known is None.
    """

    source_id: str | None = None
    """The platform's own id for the size of machine. An imported file calls it the flavour."""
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
        """Return the fields that have a value, out of `names` or else out of all."""
        values = ((name, getattr(self, name)) for name in names or vars(self))
        return {name: value for name, value in values if value not in (None, "")}

    def over(self, other: "Footprint") -> "Footprint":
        """Return this footprint with its unknown fields taken from `other`."""
        return Footprint(**(vars(other) | self.stated()))


def spec_for(platform: str, footprint: Footprint, known: Sequence[Spec]) -> Spec | str:
    """Return the spec that matches the footprint, or a message that says why there is none.

    The match is by flavour, or else by size, among the platform's `known` specs. If none matches
    but the size is known, the result is a placeholder spec. It has the id 0 if the caller has yet
    to store it.
    """
    wanted = _normalised(footprint)
    place, size = wanted.stated("centre", "queue"), wanted.stated(*SIZE_FIELDS)
    # A flavour may have been resized since the job ran, so its size must agree with any that is
    # known.
    same_flavour = [
        spec
        for spec in known
        if spec.source_id == wanted.source_id
        and all(spec.hardware[name] in (None, value) for name, value in size.items())
    ]
    matches = _located_at(place, same_flavour)
    if not matches and len({spec.size for spec in same_flavour}) == 1:
        # The job's queue no longer has the flavour, but another queue shows what size it is.
        elsewhere = Footprint(**same_flavour[0].hardware)
        return _placeholder_spec(platform, wanted.over(elsewhere), known)
    if not matches and (wanted.cards is not None or wanted.cpu is not None):
        same_size = [spec for spec in known if size.items() <= spec.hardware.items()]
        matches = _located_at(place, same_size)
        exact = tuple(size.get(name) for name in SIZE_FIELDS)
        matches = [spec for spec in matches if spec.size == exact] or matches
    # Real specs win over placeholders, which have no kinds. Otherwise a placeholder from an earlier
    # backfill could make a later job's match ambiguous.
    matches = [spec for spec in matches if spec.kinds] or matches
    if len(matches) > 1:
        ids = ", ".join(str(spec.id) for spec in matches[:_MAX_IDS_SHOWN])
        return f"{len(matches)} specs match ({ids}); give its flavour, centre or queue"
    if matches:
        return matches[0]
    if wanted.cards is not None:
        return _placeholder_spec(platform, wanted, known)
    if wanted.source_id:
        return f"no spec has the flavour {quoted(wanted.source_id)}, and its size is not known"
    return "neither its flavour nor its number of cards is known"


def _normalised(footprint: Footprint) -> Footprint:
    """Return the footprint with its card and accelerator spelt as the catalogue spells them."""
    footprint = replace(footprint, cpu=footprint.cpu and float(footprint.cpu))
    if footprint.cards == 0:
        # The record of a job that used no cards often names its queue's card anyway.
        return replace(footprint, accelerator=CPU, card=None, card_memory_bytes=None)
    accelerator = footprint.accelerator and identify_accelerator(footprint.accelerator)
    card = identify_card(footprint.card) if footprint.card else None
    return replace(
        footprint,
        accelerator=(card.accelerator if card else None) or accelerator,
        card=card.name if card else None,
        card_memory_bytes=footprint.card_memory_bytes or memory_in_name(footprint.card),
    )


def _located_at(place: dict[str, object], specs: Sequence[Spec]) -> list[Spec]:
    """Return the specs at this centre and queue.

    If there are none, return the real specs that leave the centre or queue empty and otherwise
    agree, since some platforms do not distinguish their centres or queues.
    """
    return [spec for spec in specs if _has_values(spec, place)] or [
        spec
        for spec in specs
        if spec.kinds and all(getattr(spec, name) in ("", value) for name, value in place.items())
    ]


def _has_values(spec: Spec, values: dict[str, object]) -> bool:
    return all(getattr(spec, name) == value for name, value in values.items())


def _placeholder_spec(platform: str, wanted: Footprint, known: Sequence[Spec]) -> Spec | str:
    """Return a spec for a size that the platform no longer offers, or why it cannot be stored.

    The spec is for no kind of job, so it does not affect which jobs are accepted.
    """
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
    return why_unstorable(spec) or next((each for each in known if each.key == spec.key), spec)
