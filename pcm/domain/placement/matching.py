"""Compares the resources that a job asks for with a spec, and says why they do not match."""

import math
from collections.abc import Sequence

from pcm.domain import cards
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.resources import Resources
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.quantities import format_bytes

_MAX_NOTES_SHOWN = 3


def fits(spec: Spec, wanted: Resources) -> bool:
    """Return whether the spec has the resources. A share of a card fits only if it is named."""
    if cards_needed(wanted) not in (None, spec.cards):
        return False
    card = cards.identify_card(wanted.card) if wanted.card else None
    return (
        wanted.spec in (None, spec.id)
        and (card is None or cards.is_match(card.name, spec.card))
        and bool(card or wanted.spec or not cards.is_share(spec.card))
        and wanted.accelerator in (None, spec.accelerator if spec.cards else cards.CPU)
        and _at_least(spec.cpu, wanted.cpu)
        and _at_least(spec.memory_bytes, wanted.memory)
        and _at_least(spec.card_memory_bytes, wanted.card_memory)
        and (card is None or _has_memory_in_name(spec, card))
        and wanted.nodes <= (spec.max_nodes or wanted.nodes)
        and not (wanted.internet and spec.internet is False)
    )


def cards_needed(wanted: Resources) -> int | None:
    """Return how many cards a spec must have, or None if the job names a spec and no number."""
    return None if wanted.cards is None and wanted.spec is not None else wanted.card_count


def _has_memory_in_name(spec: Spec, card: cards.Card) -> bool:
    """Return whether the spec's cards have the memory that a name such as `A100-80G` asks for."""
    asked = cards.memory_asked_for(card)
    return not asked or _at_least(spec.hardware["card_memory_bytes"], asked)


def _at_least(offered: float | None, wanted: float | None) -> bool:
    """Return whether a minimum is met. An unknown size meets no minimum."""
    return not wanted or (offered is not None and offered >= wanted)


def describe_mismatch(platform: PlatformRecord, document: JobSpec, offered: Sequence[Spec]) -> str:
    """Say why none of `offered`, the platform's specs for this kind of job, fits the job.

    If the last sync left out cards that the job could have used, its notes say why.
    """
    wanted = document.resources
    notes = platform.last_sync.set_aside if platform.last_sync and wanted.card_count else ()
    relevant = [note for note in notes if not wanted.card or _names_card(note, wanted.card)]
    mismatch = _describe_offered(platform.name, document, offered)
    if not relevant:
        return mismatch
    return f"{mismatch} (PCM left out: {'; '.join(relevant[:_MAX_NOTES_SHOWN])})"


def _names_card(note: str, card: str) -> bool:
    return any(cards.is_match(card, word.strip(".,:;()'\"")) for word in note.split())


def _describe_offered(platform: str, document: JobSpec, offered: Sequence[Spec]) -> str:
    wanted = document.resources
    if not offered:
        return f"{platform} has no specs for {document.kind} jobs"
    names = sorted({spec.card for spec in offered if spec.card})
    if wanted.card and not any(cards.is_match(wanted.card, name) for name in names):
        no_card = f"{platform} has no card {wanted.card}"
        if similar := cards.similar_cards(wanted.card, names):
            return f"{no_card}; did you mean {' or '.join(similar)}?"
        return f"{no_card}, only {', '.join(names)}" if names else no_card
    if wanted.nodes > 1 and (most := _most_nodes(wanted, offered)):
        others_have_more = any((spec.max_nodes or math.inf) > most for spec in offered)
        largest = "largest size that fits the job" if others_have_more else "largest size"
        return f"{platform} cannot run {wanted.nodes} nodes: its {largest} has {most}"
    missing = f"{platform} has no {_describe_wanted_spec(document)}"
    for spec in offered:
        if cards.is_share(spec.card) and fits(spec, wanted.model_copy(update={"spec": spec.id})):
            return f"{missing}; for shares of a card, ask for `card: {spec.card}`"
    return missing


def _most_nodes(wanted: Resources, offered: Sequence[Spec]) -> int:
    """Return the highest node limit of the specs that fit in all else, or 0 if none does."""
    one_node = wanted.model_copy(update={"nodes": 1})
    return max((spec.max_nodes or 0 for spec in offered if fits(spec, one_node)), default=0)


def _describe_wanted_spec(document: JobSpec) -> str:
    """Return words such as `train spec with 2 x A100 and at least 8 CPU`."""
    wanted = document.resources
    card = wanted.card or wanted.accelerator or "any card"
    cpu_only = not wanted.card_count and (wanted.spec is None or wanted.cards == 0)
    needs = [
        wanted.spec is not None and f"the id {wanted.spec}",
        wanted.card_count and f"{wanted.card_count} x {card}",
        wanted.cpu and f"at least {wanted.cpu:g} CPU",
        wanted.memory and f"at least {format_bytes(wanted.memory)} of memory",
        wanted.card_memory and f"at least {format_bytes(wanted.card_memory)} of card memory",
        wanted.nodes > 1 and f"room for {wanted.nodes} nodes",
        wanted.internet and "internet access",
    ]
    spec = f"CPU-only {document.kind} spec" if cpu_only else f"{document.kind} spec"
    listed = " and ".join(str(need) for need in needs if need)
    return f"{spec} with {listed}" if listed else spec
