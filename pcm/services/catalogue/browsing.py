"""Reads the catalogue for the console: specs by queue, and what a change to them would affect."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.spec_search import SpecSearch, SpecStatus, by_queue_and_size, queue_of
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.identity.policy import Action
from pcm.services.catalogue import shelving, spec_edits
from pcm.services.placement import catalogue_cache
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import audit, catalogue_edits, usage
from pcm.store.database import Transaction


@dataclass(frozen=True, kw_only=True)
class Found:
    specs: list[Spec]
    """Every spec that matches, by queue and then by size."""
    counts: Counter[SpecStatus]
    """How many would match with each standing in place of the one that was asked for."""
    platforms: list[str]
    cards: list[str]
    """The cards in the whole catalogue, to choose from."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Some specs that are about to be changed."""

    specs: list[Spec]
    active: int
    """How many active attempts they have."""
    emptied_queues: int
    """How many queues have specs on the shelf, and would have none without these."""


def search(context: Context, wanted: SpecSearch) -> Found:
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        if wanted.platform is not None:
            lookups.require_platform(context, tx, wanted.platform)
        names, every = sorted(lookups.known_platforms(tx, context.config)), _every_spec(tx)
    in_any_standing = list(filter(replace(wanted, standing=None).matches, every))
    return Found(
        specs=sorted(
            filter(SpecSearch(standing=wanted.standing).matches, in_any_standing),
            key=by_queue_and_size,
        ),
        counts=Counter(map(SpecStatus.of, in_any_standing)),
        platforms=names,
        cards=sorted({spec.card for spec in every if spec.card}),
    )


def select(context: Context, ids: Sequence[int]) -> Selection:
    """Return these specs with what depends on them, or raise `NotFound` if any is unknown."""
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        chosen, wanted = sorted(shelving.require_specs(tx, ids), key=by_queue_and_size), set(ids)
        active = usage.by_spec(tx, list({spec.platform for spec in chosen}))
        others = [spec for spec in _every_spec(tx) if spec.id not in wanted]
    stocked = {queue_of(spec) for spec in others if SpecStatus.of(spec) is SpecStatus.ON}
    touched = {queue_of(spec) for spec in chosen if SpecStatus.of(spec) is SpecStatus.ON}
    return Selection(
        specs=chosen,
        active=sum(active[spec.id] for spec in chosen),
        emptied_queues=len(touched - stocked),
    )


def why_unverified(context: Context, specs: Sequence[Spec]) -> dict[int, AuditEntry]:
    """Return, by id, the addition or the change that put each unverified spec up for review."""
    context.require(Action.READ_CATALOGUE)
    subjects = [str(spec.id) for spec in specs if spec.status is Shelf.UNVERIFIED]
    with context.db.read() as tx:
        found = audit.last_to_set(tx, spec_edits.TOPIC, subjects, "status")
    return {int(entry.subject): entry for entry in found}


def _every_spec(tx: Transaction) -> list[Spec]:
    catalogue = catalogue_cache.catalogue(tx, catalogue_edits.revision(tx))
    return [spec for of_platform in catalogue.specs.values() for spec in of_platform]
