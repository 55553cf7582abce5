"""Decides where a job goes now, or why it must wait.

The scheduler, `pcm plan` and `pcm why` all use the same two steps:

1. `Placement.candidates` finds the specs that could run the job. A platform with none has an
   *objection*, which does not depend on how busy anything is.
2. `Placement.admit` chooses among those specs. One that cannot be used at the moment, for example
   because a quota is full or the platform is on hold, has an *obstacle*.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction

from pcm.domain.billing.accounts import Demand
from pcm.domain.billing.quota import UsageKey
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.sweeps import SweepRecord
from pcm.domain.placement import fit
from pcm.domain.placement.fit import Request
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.placement.strategies import Strategy, apportion
from pcm.domain.platforms.state import removal_reason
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


@dataclass(frozen=True)
class Option:
    """One way to run a replica: a spec on a platform."""

    capacity: PlatformCapacity
    spec: Spec
    demand: Demand
    """What an attempt on this spec would add to the user's and the organisation's usage."""
    copies: Mapping[str, str]
    """The platform's reference for each `@name` that the job uses, by `DataCopy.key`."""

    @property
    def platform(self) -> str:
        return self.spec.platform


@dataclass(frozen=True)
class Candidates:
    """The specs that could run a job, and the objection of each platform that has none."""

    request: Request
    options: Sequence[Option]
    """The options in the order of `fit.rank`, so the cheapest is first."""
    objections: Mapping[str, Reason]
    """The objection of each candidate platform that has no option, by platform name."""

    def unschedulable_reason(self, codes: Sequence[Code] = PERMANENT_OBJECTIONS) -> Reason | None:
        """Return why the job can never run, or None if it may run now or later.

        It can never run if every candidate platform has an objection whose code is in `codes`. If
        the replicas are pinned to platforms, one such objection is enough.
        """
        permanent = [reason for reason in self.objections.values() if reason.code in codes]
        everywhere = not self.options and len(permanent) == len(self.objections)
        if not permanent or not (everywhere or self.request.document.pinned):
            return None
        rejected = any(reason.code is Code.REJECTED for reason in permanent)
        code = Code.REJECTED if rejected else Code.UNPLACEABLE
        summary = "no platform can run this job" if everywhere else "not every replica can run"
        return Reason(code, f"{summary}. {_join_messages(permanent)}")


@dataclass(frozen=True)
class QueuedJob:
    """The facts about one job that differ from those of other jobs of the same shape."""

    job_id: str
    replicas: Sequence[int] = (0,)
    """The numbers of the replicas that need a platform."""
    elsewhere: Mapping[str, int] = field(default_factory=dict)
    """How many of the job's other replicas are active or have succeeded on each platform."""
    sweep: SweepRecord | None = None
    """The job's sweep, or None if it has none or already counts towards `max_parallel`."""


@dataclass
class Decision:
    """What `Placement.admit` decided for one job."""

    placed: dict[int, Option] = field(default_factory=dict)
    """The option chosen for each replica that can go now, by replica number."""
    waiting: Reason | None = None
    """Why at least one replica must wait, or None if all were placed."""
    obstacles: dict[str, Reason] = field(default_factory=dict)
    """For each platform that could run the job but not now, the first obstacle found there."""
    loads: dict[str, Fraction] = field(default_factory=dict)
    """Under `least-loaded`, each free platform's load when the first replica was placed."""


@dataclass
class Placement:
    """Places jobs against a snapshot of the platforms and quotas.

    Each job that is admitted uses up capacity and quota in this object, so later jobs see less
    room. Nothing is stored: the caller makes attempts from the decisions, or discards them.
    """

    capacities: Mapping[str, PlatformCapacity]
    access: Access
    quota_checker: QuotaChecker
    now: datetime
    sweep_jobs: Counter[str] = field(default_factory=Counter)
    """For each sweep id, how many of the sweep's jobs have an active attempt."""

    def candidates(self, request: Request) -> Candidates:
        """Return the options for a job, and the other candidate platforms' objections."""
        options: list[Option] = []
        objections = {}
        for name, capacity in self.capacities.items():
            if fit.is_candidate(request.document, capacity.platform):
                found = self._options_on(capacity, request)
                if isinstance(found, Reason):
                    objections[name] = found
                else:
                    options += found
        if not request.document.pinned:
            options, too_short = _without_shorter_limits(options, request.document.max_runtime)
            objections |= too_short
        return Candidates(
            request, sorted(options, key=lambda option: fit.rank(option.spec)), objections
        )

    def admit(self, candidates: Candidates, job: QueuedJob, *, paced: bool = True) -> Decision:
        """Place as many of the job's replicas as can go now, and count them as active.

        With `paced`, a replica waits if the chosen platform already has as many unanswered creates
        as its gate allows. A dry run turns that off, to show where the job would go.
        """
        decision = Decision(waiting=job.sweep.obstacle(self.sweep_jobs) if job.sweep else None)
        if decision.waiting:
            return decision
        replicas_on, pinned = Counter(job.elsewhere), candidates.request.document.pinned
        for replica in job.replicas:
            pinned_to = pinned[replica] if pinned else None
            options = [each for each in candidates.options if pinned_to in (None, each.platform)]
            choice = self._choose(candidates.request, options, replicas_on, decision)
            if choice is None:
                decision.waiting = decision.waiting or self._waiting_reason(
                    candidates, pinned_to, decision
                )
                self._reserve_cards(options, job.job_id)
            elif paced and choice.capacity.is_backlogged(choice.demand.use.kind):
                # A backlog clears in moments, so the job waits instead of taking a worse platform.
                message = f"earlier jobs are being sent to {choice.platform}"
                decision.waiting = Reason(Code.IN_LINE, message)
            else:
                decision.placed[replica] = choice
                replicas_on[choice.platform] += 1
                choice.capacity.admit(choice.demand.use.kind)
                self.quota_checker.admit(choice.demand, job.job_id)
        if job.sweep and decision.placed:
            self.sweep_jobs[job.sweep.id] += 1
        return decision

    def obstacle(self, option: Option) -> Reason | None:
        """Return why the option cannot be used at the moment, or None if it can."""
        # Quotas are checked first. If one blocks the job on every platform, the user should see
        # that cause, whatever else is wrong with a platform.
        kind = option.demand.use.kind
        return self.quota_checker.check(option.demand) or option.capacity.obstacle(kind, self.now)

    def _options_on(self, capacity: PlatformCapacity, request: Request) -> list[Option] | Reason:
        """Return the job's options on one platform, or the platform's objection."""
        document, name = request.document, capacity.platform.name
        specs = fit.suitable_specs(request, capacity, self.access)
        if isinstance(specs, Reason):
            return specs
        copies = {
            key: capacity.copies[key]
            for key in document.copies_needed(name)
            if key in capacity.copies
        }
        # Quotas can differ by accelerator, so the best spec for each accelerator is an option.
        best_by_accelerator: dict[str | None, Option] = {}
        objections = []
        for spec in specs:
            if spec.accelerator not in best_by_accelerator:
                use = UsageKey(request.user, request.org, document.kind, name, spec.accelerator)
                demand = Demand.for_spec(use, spec, document.resources.nodes, document.max_runtime)
                if objection := self.quota_checker.check_alone(demand):
                    objections.append(objection)
                else:
                    best_by_accelerator[spec.accelerator] = Option(capacity, spec, demand, copies)
        if not best_by_accelerator:
            return objections[0]
        # Missing data is checked last, so that a job which could never run is refused instead of
        # being left to wait for a copy.
        return fit.missing_copy(document, capacity) or list(best_by_accelerator.values())

    def _choose(
        self,
        request: Request,
        options: Sequence[Option],
        replicas_on: Counter[str],
        decision: Decision,
    ) -> Option | None:
        """Return the option for one replica, or None if every option has an obstacle.

        The obstacles that are found are recorded in `decision`.
        """
        free: dict[str, Option] = {}
        for option in sorted(options, key=lambda each: request.last_found_full(each.spec)):
            if obstacle := self.obstacle(option):
                decision.obstacles.setdefault(option.platform, obstacle)
            else:
                free.setdefault(option.platform, option)
        # A job returns to a platform that it has left only if no other is free. It then takes the
        # one that it left longest ago.
        not_yet_left = [
            option
            for option in options
            if free.get(option.platform) is option and option.platform not in request.left
        ]
        if not not_yet_left:
            return next((free[name] for name in request.left if name in free), None)
        return _choose_by_strategy(request, not_yet_left, replicas_on, decision)

    def _reserve_cards(self, options: Sequence[Option], job_id: str) -> None:
        """Reserve card quota for a waiting job, for the first option whose platform has room."""
        for option in options:
            if option.capacity.obstacle(option.demand.use.kind, self.now) is None:
                self.quota_checker.reserve_cards(option.demand, job_id)
                return

    def _waiting_reason(
        self, candidates: Candidates, pinned_to: str | None, decision: Decision
    ) -> Reason:
        """Return one reason that joins the temporary obstacles and objections to a replica."""
        found = {**decision.obstacles, **candidates.objections}.items()
        reasons = [
            why
            for name, why in found
            if pinned_to in (None, name) and why.code not in PERMANENT_OBJECTIONS
        ]
        if not reasons:
            named = [pinned_to] if pinned_to else candidates.request.document.chosen_platforms()
            for name in named or ():
                if name in self.capacities and self.capacities[name].platform.removed(self.now):
                    return removal_reason(name)
            return Reason(Code.NO_PLATFORM, "no worker has registered a platform for this job yet")
        return Reason(reasons[0].code, _join_messages(reasons))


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


def _choose_by_strategy(
    request: Request, options: Sequence[Option], replicas_on: Counter[str], decision: Decision
) -> Option:
    """Return the option that the job's strategy prefers.

    `options` has one entry for each platform, the cheapest first. Under `least-loaded`, that order
    breaks ties.
    """
    document = request.document
    match document.strategy:
        case Strategy.CHEAPEST:
            return options[0]
        case Strategy.ORDERED:
            order = document.platforms or ()
            return min(options, key=lambda option: order.index(option.platform))
        case Strategy.LEAST_LOADED:
            relative = all(option.capacity.platform.max_active for option in options)
            loads = {option.platform: option.capacity.load(relative=relative) for option in options}
            decision.loads = decision.loads or loads
            return min(options, key=lambda option: loads[option.platform])
        case Strategy.WEIGHTED:
            return _choose_by_weight(
                document.weights or {}, document.replica_count, options, replicas_on
            )


def _choose_by_weight(
    weights: Mapping[str, int], replicas: int, options: Sequence[Option], replicas_on: Counter[str]
) -> Option:
    """Return the option on the platform that is furthest below its share.

    The weight of a platform that is not among `options` is divided among those that are.
    """
    by_name = {option.platform: option for option in options}
    usable = {name: weight for name, weight in weights.items() if name in by_name}
    if replicas == 1:
        # A single replica cannot be divided, so the platforms' counts of active attempts are kept
        # in proportion instead. The job goes where (active + 1/2) / weight is lowest.
        fullness = {
            name: Fraction(2 * by_name[name].capacity.active + 1, usable[name]) for name in usable
        }
        return by_name[min(fullness, key=fullness.__getitem__)]
    on_unusable = sum(count for name, count in replicas_on.items() if name not in usable)
    shares = apportion(replicas - on_unusable, usable)
    return by_name[max(shares, key=lambda name: shares[name] - replicas_on[name])]


def _join_messages(reasons: Sequence[Reason]) -> str:
    return "; ".join(dict.fromkeys(reason.message for reason in reasons))
