"""Where a job goes now, or why it goes nowhere. Placing, `plan` and `why` all ask this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

from pcm.domain.billing.accounts import Demand
from pcm.domain.billing.quota import Use
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.sweeps import SweepRecord
from pcm.domain.placement import fit
from pcm.domain.placement.fit import Request
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.placement.strategies import Strategy, apportion
from pcm.domain.reasons import Code, Reason

PERMANENT_OBJECTIONS = (
    Code.NOT_A_CANDIDATE,
    Code.UNSUPPORTED,
    Code.NO_MATCHING_SPEC,
    Code.REJECTED,
)
"""The objections that fail a queued job."""
REFUSING_OBJECTIONS = (*PERMANENT_OBJECTIONS, Code.NOT_ALLOWED, Code.OVER_LIMIT)
"""Those that refuse a new one. An operator's edit must not fail what was accepted before it."""


@dataclass(frozen=True)
class Option:
    capacity: PlatformCapacity
    spec: Spec
    demand: Demand
    copies: Mapping[str, str]

    @property
    def platform(self) -> str:
        return self.spec.platform


@dataclass(frozen=True)
class Candidates:
    """The specs that could run a request, the cheapest first, and other platforms' objections."""

    request: Request
    options: Sequence[Option]
    objections: Mapping[str, Reason]

    def unschedulable_reason(self, codes: Sequence[Code] = PERMANENT_OBJECTIONS) -> Reason | None:
        final = [reason for reason in self.objections.values() if reason.code in codes]
        everywhere = not self.options and len(final) == len(self.objections)
        if not final or not (everywhere or self.request.document.pinned):
            return None
        code = Code.REJECTED if any(x.code is Code.REJECTED for x in final) else Code.UNPLACEABLE
        what = "no platform can run this job" if everywhere else "not every replica can run"
        return Reason(code, f"{what}. {_joined(final)}")


@dataclass(frozen=True)
class QueuedJob:
    """One job: the replicas that need a platform, and where its others are."""

    job_id: str
    replicas: Sequence[int] = (0,)
    elsewhere: Mapping[str, int] = field(default_factory=dict)
    sweep: SweepRecord | None = None
    """Its sweep, unless the job already counts as one of its active ones."""


@dataclass
class Decision:
    placed: dict[int, Option] = field(default_factory=dict)
    waiting: Reason | None = None
    """Why some replica is not placed."""
    obstacles: dict[str, Reason] = field(default_factory=dict)
    """What stood in the way on platforms that could otherwise have run it."""
    loads: dict[str, Fraction] = field(default_factory=dict)
    """Under `least-loaded`, each free platform's load when the first replica was placed."""


@dataclass
class Placement:
    """The world at one moment. Each job that it admits uses up room for those that follow."""

    capacities: Mapping[str, PlatformCapacity]
    access: Access
    quota_checker: QuotaChecker
    now: datetime
    sweep_jobs: Counter[str] = field(default_factory=Counter)
    """Each sweep's number of jobs with a live attempt."""

    def candidates(self, request: Request) -> Candidates:
        options: list[Option] = []
        objections = {}
        for name, capacity in self.capacities.items():
            if fit.is_candidate(request.document, capacity.platform):
                found = self._options_on(capacity, request)
                if isinstance(found, Reason):
                    objections[name] = found
                else:
                    options += found
        return Candidates(request, sorted(options, key=lambda x: fit.rank(x.spec)), objections)

    def admit(self, candidates: Candidates, job: QueuedJob, *, paced: bool = True) -> Decision:
        """Place as many of the job's replicas as can go now."""
        decision = Decision(waiting=job.sweep.obstacle(self.sweep_jobs) if job.sweep else None)
        if decision.waiting:
            return decision
        spread, pinned = Counter(job.elsewhere), candidates.request.document.pinned
        for replica in job.replicas:
            only = pinned[replica] if pinned else None
            options = [x for x in candidates.options if only in (None, x.platform)]
            choice = self._choose(candidates.request, options, spread, decision)
            if choice is None:
                decision.waiting = decision.waiting or self._why_not(candidates, only, decision)
                self._keep_room(options, job.job_id)
            elif paced and choice.capacity.backlogged(choice.demand.use.kind):
                # A backlog clears in moments, which is no reason to settle for another platform.
                message = f"earlier jobs are being sent to {choice.platform}"
                decision.waiting = Reason(Code.IN_LINE, message)
            else:
                decision.placed[replica] = choice
                spread[choice.platform] += 1
                choice.capacity.admit(choice.demand.use.kind)
                self.quota_checker.admit(choice.demand, job.job_id)
        if job.sweep and decision.placed:
            self.sweep_jobs[job.sweep.id] += 1
        return decision

    def obstacle(self, option: Option) -> Reason | None:
        # Quotas first: one that is full everywhere is the cause, whatever else ails a platform.
        kind = option.demand.use.kind
        return self.quota_checker.check(option.demand) or option.capacity.obstacle(kind, self.now)

    def _options_on(self, capacity: PlatformCapacity, request: Request) -> list[Option] | Reason:
        document, name = request.document, capacity.platform.name
        specs = fit.suitable_specs(request, capacity, self.access)
        if isinstance(specs, Reason):
            return specs
        copies = {
            k: capacity.copies[k] for k in document.copies_needed(name) if k in capacity.copies
        }
        # Quotas can differ by accelerator, so the best spec of each is an option.
        best: dict[str | None, Option] = {}
        objections = []
        for spec in specs:
            if spec.accelerator not in best:
                use = Use(request.user, request.org, document.kind, name, spec.accelerator)
                demand = Demand.on(use, spec, document.resources.nodes, document.max_runtime)
                if objection := self.quota_checker.check_alone(demand):
                    objections.append(objection)
                else:
                    best[spec.accelerator] = Option(capacity, spec, demand, copies)
        if not best:
            return objections[0]
        # Last, so that a job which could never run is refused and not left to wait for a copy.
        return fit.missing_copy(document, capacity) or list(best.values())

    def _choose(
        self,
        request: Request,
        options: Sequence[Option],
        spread: Counter[str],
        decision: Decision,
    ) -> Option | None:
        free: dict[str, Option] = {}
        for option in options:
            if obstacle := self.obstacle(option):
                decision.obstacles.setdefault(option.platform, obstacle)
            else:
                free.setdefault(option.platform, option)
        # A job that was moved goes back only for want of anywhere else, and then to the first.
        fresh = [option for name, option in free.items() if name not in request.left]
        if not fresh:
            return next((free[name] for name in request.left if name in free), None)
        return _by_strategy(request, fresh, spread, decision)

    def _keep_room(self, options: Sequence[Option], job_id: str) -> None:
        for option in options:
            if option.capacity.obstacle(option.demand.use.kind, self.now) is None:
                self.quota_checker.reserve_cards(option.demand, job_id)
                return

    def _why_not(self, candidates: Candidates, only: str | None, decision: Decision) -> Reason:
        found = {**decision.obstacles, **candidates.objections}.items()
        reasons = [
            why
            for name, why in found
            if only in (None, name) and why.code not in PERMANENT_OBJECTIONS
        ]
        if not reasons:
            return Reason(Code.NO_PLATFORM, "no worker has registered a platform for this job yet")
        return Reason(reasons[0].code, _joined(reasons))


def _by_strategy(
    request: Request, options: Sequence[Option], spread: Counter[str], decision: Decision
) -> Option:
    """`options` has one for each platform, the cheapest first, which is what settles a tie."""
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
            return _by_weight(document.weights or {}, document.replica_count, options, spread)


def _by_weight(
    weights: Mapping[str, int], replicas: int, options: Sequence[Option], spread: Counter[str]
) -> Option:
    by_name = {option.platform: option for option in options}
    usable = {name: weight for name, weight in weights.items() if name in by_name}
    if replicas == 1:
        # One replica cannot be divided, so it is the jobs that keep to the proportions.
        fill = {
            name: Fraction(2 * by_name[name].capacity.active + 1, usable[name]) for name in usable
        }
        return by_name[min(fill, key=fill.__getitem__)]
    settled = sum(count for name, count in spread.items() if name not in usable)
    due = apportion(replicas - settled, usable)
    return by_name[max(due, key=lambda name: due[name] - spread[name])]


def _joined(reasons: Sequence[Reason]) -> str:
    return "; ".join(dict.fromkeys(reason.message for reason in reasons))
