"""Finds the ways to run a job, whatever is running at the moment.

A platform on which there is no way has an *objection*.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from pcm.domain.billing.accounts import Demand
from pcm.domain.billing.quota import UsageKey
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.resources import Resources
from pcm.domain.placement import fit
from pcm.domain.placement.consumption import Consumption
from pcm.domain.placement.fit import Request
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.platforms.gates import Size
from pcm.domain.quantities import format_duration
from pcm.domain.reasons import Code, Reason

PERMANENT_OBJECTIONS = (
    Code.NOT_A_CANDIDATE,
    Code.UNSUPPORTED,
    Code.NO_MATCHING_SPEC,
    Code.REJECTED,
)
"""The objections that waiting cannot remove. A queued job fails if every platform has one."""
REFUSING_OBJECTIONS = (*PERMANENT_OBJECTIONS, Code.NOT_ALLOWED, Code.OVER_LIMIT)
"""The objections for which a new job is refused when it is submitted.

The last two do not fail a job that is already queued, because an operator's change to a scene or a
quota must not fail jobs that were accepted before it.
"""


@dataclass(slots=True)
class Option:
    """One way to run a replica: a spec on a platform."""

    capacity: PlatformCapacity
    spec: Spec
    wanted: Resources
    demand: Demand
    """What an attempt on this spec would add to the user's and the organisation's usage."""
    consumption: Consumption
    copies: Mapping[str, str]
    """The platform's reference for each `@name` that the job uses, by `DataCopy.key`."""
    brings_files: bool = False

    @property
    def platform(self) -> str:
        return self.spec.platform

    def size(self) -> Size:
        """Return the size by which gates tell the remote job from smaller ones."""
        return Size.of(self.spec, self.wanted.nodes, self.wanted.cpu, self.wanted.memory)


class Candidates:
    """The specs that could run a job, and the objection of each platform that has none.

    Most jobs go to their cheapest spec, so the other platforms are looked at only when needed.
    `rankings` keeps the platforms' order by their best spec, for as long as the catalogue lasts.
    """

    def __init__(
        self,
        request: Request,
        capacities: Mapping[str, PlatformCapacity],
        access: Access,
        quotas: QuotaChecker,
        rankings: dict[object, list[Spec]],
    ) -> None:
        self.request = request
        self._capacities, self._access, self._quotas = capacities, access, quotas
        self._rankings = rankings

    @property
    def options(self) -> Sequence[Option]:
        """The options in the order of `fit.rank`, so the cheapest is first."""
        return self._everything[0]

    @property
    def objections(self) -> Mapping[str, Reason]:
        """The objection of each candidate platform that has no option, by platform name."""
        return self._everything[1]

    @cached_property
    def cheapest(self) -> Option | None:
        """The first of `options`, or None if there is none."""
        request, document = self.request, self.request.document
        key = (request.search_key, *self._capacities)
        for spec in fit.remembered(self._rankings, key, self._best_spec_of_each_platform):
            if fit.is_candidate(document, (capacity := self._capacities[spec.platform]).platform):
                found = self._options_on(capacity)
                best = None if isinstance(found, Reason) else found[0]
                if best and best.spec is spec and fit.allows_runtime(spec, document.max_runtime):
                    return best
                break
        return self.options[0] if self.options else None

    def unschedulable_reason(self, codes: Sequence[Code] = PERMANENT_OBJECTIONS) -> Reason | None:
        """Return why the job can never run, or None if it may run now or later.

        It can never run if every candidate platform has an objection whose code is in `codes`. If
        the replicas are pinned to platforms, one such objection is enough.
        """
        if self.cheapest and not self.request.document.pinned:
            return None
        permanent = [reason for reason in self.objections.values() if reason.code in codes]
        rejected = any(reason.code is Code.REJECTED for reason in permanent)
        if rejected and Code.NOT_ALLOWED not in codes:
            # A rejected job must fail, and not wait for a platform that is closed to its user.
            permanent += [
                reason
                for name, reason in self.objections.items()
                if reason.code is Code.NOT_ALLOWED
                and fit.is_shut_out(self.request.document, self._capacities[name].platform)
            ]
        everywhere = not self.options and len(permanent) == len(self.objections)
        if not permanent or not (everywhere or self.request.document.pinned):
            return None
        code = Code.REJECTED if rejected else Code.UNPLACEABLE
        summary = "no platform can run this job" if everywhere else "not every replica can run"
        return Reason(code, f"{summary}. {join_messages(permanent)}")

    @cached_property
    def _everything(self) -> tuple[list[Option], dict[str, Reason]]:
        document = self.request.document
        options: list[Option] = []
        objections = {}
        for name, capacity in self._capacities.items():
            if fit.is_candidate(document, capacity.platform):
                if isinstance(found := self._options_on(capacity), Reason):
                    objections[name] = found
                else:
                    options += found
        if not document.pinned:
            options, too_short = _without_shorter_limits(options, document.max_runtime)
            objections |= too_short
        options.sort(key=lambda option: fit.rank(option.spec))
        return options, objections

    def _options_on(self, capacity: PlatformCapacity) -> list[Option] | Reason:
        specs = fit.suitable_specs(self.request, capacity, self._access)
        if isinstance(specs, Reason):
            return specs
        return _options(self.request, capacity, specs, self._quotas)

    def _best_spec_of_each_platform(self) -> list[Spec]:
        found = (
            fit.shelved_specs(self.request, x, self._access) for x in self._capacities.values()
        )
        return sorted((specs[0] for specs in found if not isinstance(specs, Reason)), key=fit.rank)


def join_messages(reasons: Iterable[Reason]) -> str:
    return "; ".join(dict.fromkeys(reason.message for reason in reasons))


def _options(
    request: Request, capacity: PlatformCapacity, specs: Sequence[Spec], quotas: QuotaChecker
) -> list[Option] | Reason:
    """Return the job's options among a platform's suitable specs, or the platform's objection."""
    document, name, wanted = request.document, capacity.platform.name, request.document.resources
    needed = () if request.is_same_everywhere else document.copies_needed(name)
    copies = {key: capacity.copies[key] for key in needed if key in capacity.copies}
    # Quotas can differ by accelerator, and a platform's limits by card. So the best spec for each
    # of those is an option.
    best: dict[tuple[str | None, str | None], Option] = {}
    objections = []
    for spec in specs:
        group = (spec.accelerator, spec.card if capacity.counts_by_card else None)
        if group not in best:
            use = UsageKey(request.user, request.org, document.kind, name, spec.accelerator)
            demand = Demand.for_spec(use, spec, wanted.nodes, document.max_runtime)
            consumption = Consumption.of(use, spec, wanted.nodes, wanted.cpu, wanted.memory)
            if objection := quotas.check_alone(demand) or capacity.check_alone(consumption):
                objections.append(objection)
            else:
                best[group] = Option(
                    capacity, spec, wanted, demand, consumption, copies, document.brings_files
                )
    if not best:
        return objections[0]
    # Missing data is checked last, so that a job which could never run is refused instead of
    # being left to wait for a copy.
    missing = fit.missing_copy(document, capacity) if needed else None
    return missing or list(best.values())


def _without_shorter_limits(
    options: list[Option], max_runtime: timedelta | None
) -> tuple[list[Option], dict[str, Reason]]:
    """Drop the options whose queues would cut the job short, unless that is all of them.

    Return the options that are left, and an objection for each platform that has none.
    """
    kept = [option for option in options if fit.allows_runtime(option.spec, max_runtime)]
    if max_runtime is None or not kept:
        return options, {}
    kept_platforms = {option.platform for option in kept}
    return kept, {
        option.platform: Reason(
            Code.NO_MATCHING_SPEC,
            f"{option.platform} ends a job after {format_duration(limit)},"
            f" before its max_runtime of {format_duration(max_runtime)}",
        )
        for option in options
        if option.platform not in kept_platforms and (limit := option.spec.max_runtime)
    }
