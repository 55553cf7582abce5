"""Finds the specs of a platform that fit a job, without regard to how busy the platform is."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from decimal import Decimal

from pcm.domain import cards
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.document import JobSpec, Resources
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.platforms.abilities import objection_to
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.quantities import format_bytes
from pcm.domain.reasons import Code, Reason

_FIELDS_NOT_IN_SHAPE = ("name", "key", "retries", "max_wait", "move_after", "after")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What placement needs to know about a job. It is the same for all jobs of one shape."""

    document: JobSpec
    user: str
    org: str | None = None
    """The organisation that pays."""
    memberships: Set[str] = frozenset()
    """All of the user's organisations, which decide the scenes that the user may use."""
    rejections: Mapping[str, str] = field(default_factory=dict)
    """The platforms that have rejected the job, each with its message."""
    left: Sequence[str] = ()
    """The platforms that the job was moved away from, the most recent last."""


def shape_of(document: JobSpec, org: str | None, sweep_id: str | None) -> str:
    """Return the job's shape: a digest of everything about the job that placement reads.

    Jobs of one shape get the same answer, so the scheduler evaluates only the oldest. Shapes are
    stored, so a change to this digest separates new jobs from equal ones that are already queued.
    """
    shape = {k: v for k, v in document.to_json().items() if k not in _FIELDS_NOT_IN_SHAPE}
    for name in ("params", "env"):
        shape[name] = bool(shape.get(name))
    command = shape.get("command")
    shape["command"] = sorted(command) if isinstance(command, dict) else bool(command)
    parts = [shape, document.chosen_platforms(), org, sweep_id]
    return hashlib.blake2s(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def is_candidate(document: JobSpec, platform: PlatformRecord) -> bool:
    """Return whether the job allows this platform, and the platform is not retired."""
    chosen = document.chosen_platforms()
    return (chosen is None or platform.name in chosen) and not platform.retired


def suitable_specs(
    request: Request, capacity: PlatformCapacity, access: Access
) -> list[Spec] | Reason:
    """Return the platform's usable specs for the job, the best first, or else its objection.

    A spec is usable if it fits, the user may use it, and it is available and on the shelf.
    """
    document, platform = request.document, capacity.platform
    name = platform.name
    if name in request.rejections:
        return Reason(Code.REJECTED, f"{name} rejected it: {request.rejections[name]}")
    if objection := _document_objection(document, capacity):
        return objection
    if platform.synced_at is None:
        failure = platform.last_sync and platform.last_sync.error
        detail = f" ({failure})" if failure else ""
        return Reason(Code.NOT_SYNCED, f"{name} has not synced its specs yet{detail}")

    offered = [spec for spec in capacity.specs if document.kind in spec.kinds]
    fitting = sorted((spec for spec in offered if _fits(spec, document.resources)), key=rank)
    if not fitting:
        return Reason(Code.NO_MATCHING_SPEC, _describe_mismatch(name, document, offered))
    allowed = [
        spec for spec in fitting if access.allows(spec.id, document.kind, request.memberships)
    ]
    if not allowed:
        message = f"no scene offers spec {fitting[0].id} to {request.user} for {document.kind} jobs"
        return Reason(Code.NOT_ALLOWED, f"{name}: {message}")
    return _shelved_specs(name, allowed)


def missing_copy(document: JobSpec, capacity: PlatformCapacity) -> Reason | None:
    """Return a reason if the platform has no copy of one of the job's `@names`, or else None.

    A saved job needs no copies yet.
    """
    name = capacity.platform.name
    for key in () if document.hold else document.copies_needed(name):
        if key not in capacity.copies:
            remedy = f"`pcm data add {key} --on {name}=REFERENCE` records one"
            return Reason(Code.MISSING_DATA, f"{name} has no copy of the {key}; {remedy}")
    return None


def rank(spec: Spec) -> tuple[Decimal | float, ...]:
    """Return a sort key that puts the best spec first.

    The cheapest comes first, and unpriced specs last. At one price the smallest comes first, so
    that little is wasted, and then the lowest id.
    """
    return (math.inf if spec.unit_price is None else spec.unit_price, *size_rank(spec), spec.id)


def size_rank(spec: Spec) -> tuple[float, ...]:
    """Return a sort key that puts the smallest spec first. An unknown size counts as largest."""
    sizes = (spec.cards, spec.cpu, spec.memory_bytes, spec.card_memory_bytes)
    return tuple(math.inf if size is None else size for size in sizes)


def _document_objection(document: JobSpec, capacity: PlatformCapacity) -> Reason | None:
    """Return why the platform cannot run the document as written, whatever specs it has.

    A saved job is checked only for what no release could fix. Its references are checked when it
    is released.
    """
    name, abilities = capacity.platform.name, capacity.platform.abilities
    if missing := document.missing_on(name, data=not document.hold):
        return Reason(Code.NOT_A_CANDIDATE, f"the job gives no {missing} for {name}")
    if abilities is None:
        return None
    if document.hold:
        work, complete = document.work_on(name), False
    else:
        work = document.work_on(name, capacity.copies)
        complete = all(key in capacity.copies for key in document.copies_needed(name))
    message = objection_to(work, abilities, complete=complete, platform=name)
    return Reason(Code.UNSUPPORTED, message) if message else None


def _shelved_specs(name: str, specs: Sequence[Spec]) -> list[Spec] | Reason:
    """Return the specs that are available and on the shelf, or the reason why none is."""
    available = [spec for spec in specs if spec.available]
    if not available:
        return Reason(Code.SPEC_UNAVAILABLE, f"{name} no longer offers spec {specs[0].id}")
    return [spec for spec in available if spec.status is Shelf.ON] or Reason(
        Code.SPEC_NOT_SHELVED,
        f"{name}: spec {available[0].id} fits but is not on the shelf;"
        f" an operator can run `pcm specs shelve {available[0].id}`",
    )


def _fits(spec: Spec, wanted: Resources) -> bool:
    card = cards.identify_card(wanted.card) if wanted.card else None
    any_card_count = wanted.spec is not None and wanted.cards is None
    return (
        wanted.spec in (None, spec.id)
        and (any_card_count or spec.cards == wanted.card_count)
        and (card is None or card.name == spec.card)
        and wanted.accelerator in (None, spec.accelerator if spec.cards else cards.CPU)
        and _at_least(spec.cpu, wanted.cpu)
        and _at_least(spec.memory_bytes, wanted.memory)
        and _at_least(spec.card_memory_bytes, wanted.card_memory)
        and _at_least(spec.card_memory_bytes, cards.memory_asked_for(card) if card else None)
        and wanted.nodes <= (spec.max_nodes or wanted.nodes)
        and not (wanted.internet and spec.internet is False)
    )


def _at_least(offered: float | None, wanted: float | None) -> bool:
    """Return whether a minimum is met. An unknown size meets no minimum."""
    return not wanted or (offered is not None and offered >= wanted)


def _describe_mismatch(platform: str, document: JobSpec, offered: Sequence[Spec]) -> str:
    """Say why none of `offered`, the platform's specs for this kind of job, fits the job."""
    wanted = document.resources
    if not offered:
        return f"{platform} has no specs for {document.kind} jobs"
    names = sorted({spec.card for spec in offered if spec.card})
    if wanted.card and cards.identify_card(wanted.card).name not in names:
        no_card = f"{platform} has no card {wanted.card}"
        if similar := cards.similar_cards(wanted.card, names):
            return f"{no_card}; did you mean {' or '.join(similar)}?"
        return f"{no_card}, only {', '.join(names)}" if names else no_card
    one_node = wanted.model_copy(update={"nodes": 1})
    if node_limits := [spec.max_nodes or 0 for spec in offered if _fits(spec, one_node)]:
        most = max(node_limits)
        others_have_more = any((spec.max_nodes or math.inf) > most for spec in offered)
        largest = "largest size that fits the job" if others_have_more else "largest size"
        return f"{platform} cannot run {wanted.nodes} nodes: its {largest} has {most}"
    return f"{platform} has no {_describe_wanted_spec(document)}"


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
