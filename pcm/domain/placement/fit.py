"""Finds the specs of a platform that fit a job, without regard to how busy the platform is."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import TypeVar, cast

from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.kinds import Kind
from pcm.domain.placement.matching import cards_needed, describe_mismatch, fits
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.platforms.abilities import Abilities, objection_to
from pcm.domain.platforms.state import PlatformRecord, closed_to_users_reason, hold_reason
from pcm.domain.reasons import Code, Reason

T = TypeVar("T")

_MAX_SEARCHES_KEPT = 1000


@dataclass(frozen=True, kw_only=True)
class Request:
    """What placement needs to know about a job. It is the same for all jobs of one shape."""

    document: JobSpec
    user: str
    org: str | None = None
    """The organisation that pays."""
    memberships: Set[str] = frozenset()
    """All of the user's organisations, which decide the scenes that the user may use.

    Where there are no scenes it is best left empty, so that all users share their searches.
    """
    rejections: Mapping[str, str] = field(default_factory=dict)
    """The platforms and queues that have rejected the job, each with its message.

    A queue is named by its `Spec.queue_key`, here and in `left`.
    """
    left: Sequence[str] = ()
    """The platforms and queues that the job was moved from or found full, the latest last."""
    accepted_by: list[Abilities] = field(default_factory=list, compare=False)
    """The abilities that have been found to support the job, which need not be checked again."""

    @cached_property
    def search_key(self) -> tuple[object, ...]:
        """All that decides which of a platform's specs fit the job and are open to its user."""
        wanted = vars(self.document.resources).values()
        return (self.document.kind, frozenset(self.memberships), *wanted)

    @cached_property
    def is_same_everywhere(self) -> bool:
        """Whether the job has no map by platform and no `@name`, and so one `Work` for all."""
        return not self.document.has_platform_map and not self.document.copies_needed("")

    def last_found_full(self, spec: Spec) -> int:
        """Return 0 if the spec's queue was never full for the job, and more the later it was."""
        return self.left.index(spec.queue_key) + 1 if spec.queue_key in self.left else 0


def is_candidate(document: JobSpec, platform: PlatformRecord) -> bool:
    """Return whether the job allows this platform, and the platform is not retired."""
    chosen = document.chosen_platforms()
    return (chosen is None or platform.name in chosen) and not platform.retired


def is_shut_out(document: JobSpec, platform: PlatformRecord) -> bool:
    """Return whether the job is from a user of the server, and the platform is closed to those."""
    return platform.closed_to_users and document.origin is Origin.USER


def suitable_specs(
    request: Request, capacity: PlatformCapacity, access: Access
) -> list[Spec] | Reason:
    """Return the platform's usable specs for the job, the best first, or else its objection.

    A spec is usable if it fits, the user may use it, it is available and on the shelf, and its
    queue has not rejected the job.
    """
    document, platform = request.document, capacity.platform
    name = platform.name
    if name in request.rejections:
        return Reason(Code.REJECTED, f"{name} rejected it: {request.rejections[name]}")
    if is_shut_out(document, platform):
        return closed_to_users_reason(name)
    if objection := _document_objection(request, capacity):
        return objection
    if platform.synced_at is None and platform.held:
        return hold_reason(name, platform.health, platform.health_message)
    if platform.synced_at is None:
        failure = platform.last_sync and platform.last_sync.error
        detail = f" ({failure})" if failure else ""
        return Reason(Code.NOT_SYNCED, f"{name} has not synced its specs yet{detail}")

    found = shelved_specs(request, capacity, access)
    if not isinstance(found, Reason):
        return _by_queue(name, request, found)
    if found.code is Code.NOT_ALLOWED:
        return Reason(found.code, f"{found.message} to {request.user} for {document.kind} jobs")
    return found


def shelved_specs(
    request: Request, capacity: PlatformCapacity, access: Access
) -> list[Spec] | Reason:
    """Return the specs that fit, are open to the user and are on the shelf, the best first."""
    return remembered(
        capacity.searches, request.search_key, lambda: _search(request, capacity, access)
    )


def remembered(searches: dict[object, T], key: object, search: Callable[[], T]) -> T:
    """Return the result of an earlier search with this key, or search and keep the result."""
    if (found := searches.get(key)) is None:
        if len(searches) >= _MAX_SEARCHES_KEPT:
            searches.clear()
        found = searches[key] = search()
    return found


def allows_runtime(spec: Spec, max_runtime: timedelta | None) -> bool:
    """Return whether the spec's queue would let a job run for the whole of its `max_runtime`."""
    return max_runtime is None or spec.max_runtime is None or max_runtime <= spec.max_runtime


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


def _document_objection(request: Request, capacity: PlatformCapacity) -> Reason | None:
    """Return why the platform cannot run the document as written, whatever specs it has.

    A saved job is checked only for what no release could fix. Its references are checked when it
    is released.
    """
    document, name = request.document, capacity.platform.name
    abilities = capacity.platform.abilities
    # Platforms of one type have the same abilities, so most jobs need one check for each type.
    if request.is_same_everywhere and any(abilities is each for each in request.accepted_by):
        return None
    if missing := document.missing_on(name, data=not document.hold):
        return Reason(Code.NOT_A_CANDIDATE, f"the job gives no {missing} for {name}")
    if abilities is None:
        return None
    if document.hold:
        work, complete = document.work_on(name), False
    else:
        work = document.work_on(name, capacity.copies)
        complete = all(key in capacity.copies for key in document.copies_needed(name))
    if message := objection_to(work, abilities, complete=complete, platform=name):
        return Reason(Code.UNSUPPORTED, message)
    request.accepted_by.append(abilities)
    return None


def _search(request: Request, capacity: PlatformCapacity, access: Access) -> list[Spec] | Reason:
    document, platform = request.document, capacity.platform
    wanted = document.resources
    shortlist = _ranked(capacity, document.kind, cards_needed(wanted))
    fitting = [spec for spec in shortlist if fits(spec, wanted)]
    if not fitting:
        offered = [spec for spec in capacity.specs if document.kind in spec.kinds]
        return Reason(Code.NO_MATCHING_SPEC, describe_mismatch(platform, document, offered))
    allowed = [
        spec for spec in fitting if access.allows(spec.id, document.kind, request.memberships)
    ]
    if not allowed:
        # Several users share this result, so the caller adds to whom the spec is not offered.
        return Reason(Code.NOT_ALLOWED, f"{platform.name}: no scene offers spec {fitting[0].id}")
    return _on_the_shelf(platform.name, allowed)


def _ranked(capacity: PlatformCapacity, kind: Kind, cards: int | None) -> list[Spec]:
    """Return the specs for this kind of job with so many cards, or any number, the best first."""

    def select() -> list[Spec]:
        found = (x for x in capacity.specs if kind in x.kinds and cards in (None, x.cards))
        return sorted(found, key=rank)

    # No `search_key` is a pair, so what is kept under this key is never a reason.
    return cast(list[Spec], remembered(capacity.searches, (kind, cards), select))


def _on_the_shelf(name: str, specs: Sequence[Spec]) -> list[Spec] | Reason:
    """Return the specs that are available and on the shelf, or the reason why none is."""
    available = [spec for spec in specs if spec.available]
    if not available:
        return Reason(Code.SPEC_UNAVAILABLE, f"{name} no longer offers spec {specs[0].id}")
    return [spec for spec in available if spec.status is Shelf.ON] or Reason(
        Code.SPEC_NOT_SHELVED,
        f"{name}: spec {available[0].id} fits but is not on the shelf;"
        f" an operator can run `pcm specs shelve {available[0].id}`",
    )


def _by_queue(name: str, request: Request, specs: list[Spec]) -> list[Spec] | Reason:
    """Apply what is known of the specs' queues: their refusals of this job, and their time limits.

    If no queue allows the job's `max_runtime`, the queues that allow the most are used.
    """
    if not (request.rejections or request.left or any(spec.max_runtime for spec in specs)):
        return specs
    max_runtime = request.document.max_runtime
    willing = [spec for spec in specs if spec.queue_key not in request.rejections]
    if not willing:
        messages = dict.fromkeys(request.rejections[spec.queue_key] for spec in specs)
        return Reason(Code.REJECTED, f"{name} rejected it: {'; '.join(messages)}")
    longest = max(map(_time_limit, willing))
    usable = [x for x in willing if allows_runtime(x, max_runtime) or _time_limit(x) == longest]

    def order(spec: Spec) -> tuple[Decimal | float, ...]:
        # A job with no limit of its own may run for any time, so the longest limit breaks a tie.
        *price_and_size, spec_id = rank(spec)
        tie_break = 0 if max_runtime else -_time_limit(spec)
        return (request.last_found_full(spec), *price_and_size, tie_break, spec_id)

    return sorted(usable, key=order)


def _time_limit(spec: Spec) -> float:
    return spec.max_runtime.total_seconds() if spec.max_runtime else math.inf
