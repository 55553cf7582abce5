"""Decides where one job goes now, or why it must wait.

The scheduler, `pcm plan` and `pcm why` all use the same two steps:

1. `Placement.candidates` finds the specs that could run the job. A platform with none has an
   *objection*, which does not depend on how busy anything is.
2. `Placement.admit` chooses among those specs. One that cannot be used at the moment, for example
   because a quota is full or the platform is on hold, has an *obstacle*.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from pcm.domain.billing.quota import Scope
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.events import format_time
from pcm.domain.jobs.sweeps import SweepRecord
from pcm.domain.placement import choosing
from pcm.domain.placement.candidates import (
    PERMANENT_OBJECTIONS,
    Candidates,
    Option,
    join_messages,
)
from pcm.domain.placement.consumption import Bottleneck, Owner
from pcm.domain.placement.fairness import Claimant
from pcm.domain.placement.fit import Request
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.placement.pools import Pool, platform_pools, quota_bottleneck, quota_pools
from pcm.domain.placement.reservations import Reservations
from pcm.domain.placement.strategies import Strategy
from pcm.domain.platforms.state import removal_reason
from pcm.domain.reasons import Code, Reason

# The names of a platform's bottlenecks that are not pools. The last two precede a gate's name.
CLOSED, CLOSED_GATE, FULL_GATE = "closed", "closed gate ", "full gate "


class Obstacle(NamedTuple):
    """Why an option cannot be used at the moment, and what would have to come free."""

    reason: Reason
    bottleneck: Bottleneck
    need: float = 1
    depends_on_runtime: bool = False
    """Whether a job that differs only in having a lower `max_runtime` might get past it."""


@dataclass(frozen=True)
class QueuedJob:
    """The facts about one job that differ from those of other jobs of the same shape."""

    claimant: Claimant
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
    waits_for: dict[Bottleneck, Obstacle] = field(default_factory=dict)
    """The obstacles that were found. The job cannot start until one of them has gone."""
    blocked: Sequence[Option] = ()
    """The options of the first replica that had an obstacle on every one."""
    loads: dict[str, Fraction] = field(default_factory=dict)
    """Under `least-loaded`, each free platform's load when the first replica was placed."""
    is_backfill: bool = False
    """Whether nothing was decided, because the job would be backfill and that was not allowed."""

    @property
    def is_backlogged(self) -> bool:
        """Whether the job has room, and waits only for earlier creates to be answered."""
        return not self.blocked and any(x.name.startswith(FULL_GATE) for x in self.waits_for)

    def note(self, obstacle: Obstacle) -> None:
        known = self.waits_for.get(obstacle.bottleneck)
        if known is None or obstacle.need < known.need:
            self.waits_for[obstacle.bottleneck] = obstacle


class Placement:
    """Places jobs against a snapshot of the platforms, quotas and reservations.

    Each job that is admitted uses up capacity and quota in this object, so later jobs see less
    room. Nothing is stored: the caller makes attempts from the decisions, or discards them.
    """

    def __init__(
        self,
        capacities: Mapping[str, PlatformCapacity],
        access: Access,
        quota_checker: QuotaChecker,
        now: datetime,
        reservations: Reservations | None = None,
        rankings: dict[object, list[Spec]] | None = None,
    ) -> None:
        self.capacities = capacities
        self.access = access
        self.quota_checker = quota_checker
        self.now = now
        self.reservations = reservations or Reservations(now)
        self.sweep_jobs: Counter[str] = Counter()
        """For each sweep id, how many of the sweep's jobs have an active attempt."""
        self._rankings = {} if rankings is None else rankings
        self._pools: dict[tuple[str, str | None], list[Pool]] = {}

    def candidates(self, request: Request) -> Candidates:
        """Return the options for a job, and the other candidate platforms' objections."""
        return Candidates(request, self.capacities, self.access, self.quota_checker, self._rankings)

    def admit(
        self, candidates: Candidates, job: QueuedJob, *, paced: bool = True, backfill: bool = True
    ) -> Decision:
        """Place as many of the job's replicas as can go now, and count them as active.

        With `paced`, a replica waits if the chosen platform already has as many unanswered creates
        as its gate allows. A dry run turns that off, to show where the job would go. Without
        `backfill`, a job that would start in a pool with a reservation is left undecided.
        """
        decision, claimant = Decision(), job.claimant
        if job.sweep and (reason := job.sweep.obstacle(self.sweep_jobs)):
            decision.waiting = reason
            decision.note(Obstacle(reason, Bottleneck(Owner("sweep", job.sweep.id), "")))
            return decision
        replicas_on, pinned = Counter(job.elsewhere), candidates.request.document.pinned
        exhausted: set[str | None] = set()
        for replica in job.replicas:
            if (pinned_to := pinned[replica] if pinned else None) in exhausted:
                continue
            # A dry run looks at every platform, to say why each of the others was not chosen.
            if not (choice := self._obvious_choice(candidates, claimant) if paced else None):
                options = [x for x in candidates.options if pinned_to in (None, x.platform)]
                choice = self._choose(candidates.request, claimant, options, replicas_on, decision)
            if choice is None:
                decision.waiting = decision.waiting or self._waiting_reason(
                    candidates, pinned_to, decision
                )
                decision.blocked = decision.blocked or options
                exhausted.add(pinned_to)
            elif paced and (backlog := self._backlog(choice)):
                # A backlog clears in moments, so the job waits instead of taking a worse platform.
                decision.waiting = backlog.reason
                decision.note(backlog)
                exhausted.add(pinned_to)
            elif not (backfill or decision.placed) and self._is_backfill(choice, claimant):
                return Decision(is_backfill=True)
            else:
                decision.placed[replica] = choice
                replicas_on[choice.platform] += 1
                self._count(choice, claimant)
        if job.sweep and decision.placed:
            self.sweep_jobs[job.sweep.id] += 1
        return decision

    def obstacle(self, option: Option, job: Claimant) -> Obstacle | None:
        """Return why the option cannot be used at the moment, or None if it can."""
        # Quotas are checked first. If one blocks the job on every platform, the user should see
        # that cause, whatever else is wrong with a platform.
        use = option.demand.use
        return (
            self._pool_obstacle(self.pools("user", use.user), option, job)
            or self._pool_obstacle(self.pools("org", use.org), option, job)
            or self.budget_obstacle(option)
            or self.platform_obstacle(option, job)
        )

    def budget_obstacle(self, option: Option) -> Obstacle | None:
        if (limit := self.quota_checker.over_budget(option.demand)) is None:
            return None
        reason, need = self.quota_checker.why_full(limit), float(option.demand.worst_case or 0)
        return Obstacle(reason, quota_bottleneck(limit), need, depends_on_runtime=True)

    def platform_obstacle(self, option: Option, job: Claimant) -> Obstacle | None:
        pools = self.pools("platform", option.platform)
        return self.closure(option) or self._pool_obstacle(pools, option, job)

    def closure(self, option: Option) -> Obstacle | None:
        """Return why the platform takes no such job at the moment, however much room PCM sees."""
        capacity = option.capacity
        if reason := capacity.platform.why_closed(self.now):
            return Obstacle(reason, Bottleneck(Owner("platform", option.platform), CLOSED))
        if not capacity.gates:
            return None
        gate = capacity.closed_gate(option.demand.use.kind, option.size, self.now)
        if gate is None or gate.reason is None:
            return None
        owner = Owner("platform", option.platform)
        return Obstacle(gate.reason, Bottleneck(owner, CLOSED_GATE + gate.name))

    def pools(self, level: str, name: str | None) -> list[Pool]:
        """Return the pools of one `Owner`."""
        if (found := self._pools.get((level, name))) is None:
            if name is None or level == "sweep":
                found = []
            elif level == "platform":
                found = list(platform_pools(self.capacities[name]))
            else:
                limits = self.quota_checker.limits(Scope(level), name)
                found = list(quota_pools(self.quota_checker, limits))
            self._pools[level, name] = found
        return found

    def needs(self, option: Option) -> Iterator[tuple[Pool, int]]:
        """Yield what the option takes from each pool, those of the narrowest owner first."""
        use = option.demand.use
        for owner in (("user", use.user), ("org", use.org), ("platform", use.platform)):
            for pool in self.pools(*owner):
                if need := pool.need(option.consumption):
                    yield pool, need

    def _pool_obstacle(self, pools: list[Pool], option: Option, job: Claimant) -> Obstacle | None:
        for pool in pools:
            if not (need := pool.need(option.consumption)):
                continue
            if need > pool.free():
                return Obstacle(pool.why_full(need), pool.key, need)
            if other := self.reservations.in_the_way(pool, need, job):
                is_quota = pool.key.owner.level != "platform"
                message = (
                    f"{pool.describe()} is kept for the job {other.job_id}, which is ahead of this"
                    f" one; a job that ends by {format_time(other.starts_at)} may go first"
                )
                reason = Reason(Code.QUOTA if is_quota else Code.RESERVED, message)
                return Obstacle(reason, pool.key, need, depends_on_runtime=True)
        return None

    def _backlog(self, option: Option) -> Obstacle | None:
        if (gate := option.capacity.backlogged_gate(option.demand.use.kind, option.size)) is None:
            return None
        # After a refusal, the platform is being asked about one job, and is probably still full.
        reason = gate.reason or Reason(
            Code.IN_LINE, f"earlier jobs are being sent to {gate.platform}"
        )
        return Obstacle(reason, Bottleneck(Owner("platform", gate.platform), FULL_GATE + gate.name))

    def _is_backfill(self, option: Option, job: Claimant) -> bool:
        return bool(self.reservations.current) and any(
            self.reservations.claims_on(pool, job) for pool, _ in self.needs(option)
        )

    def _count(self, option: Option, job: Claimant) -> None:
        option.capacity.count_active(option.consumption)
        option.capacity.count_unanswered(option.demand.use.kind, option.size)
        self.quota_checker.admit(option.demand, job.job_id)
        self.reservations.admit(option.consumption, job.max_runtime)
        self.reservations.drop(job.job_id)

    def _obvious_choice(self, candidates: Candidates, job: Claimant) -> Option | None:
        """Return the cheapest option if the job wants just that and can have it, or else None."""
        request, document = candidates.request, candidates.request.document
        if document.strategy is not Strategy.CHEAPEST or document.pinned or request.left:
            return None
        option = candidates.cheapest
        return option if option and self.obstacle(option, job) is None else None

    def _choose(
        self,
        request: Request,
        job: Claimant,
        options: Sequence[Option],
        replicas_on: Counter[str],
        decision: Decision,
    ) -> Option | None:
        """Return the option for one replica, or None if every option has an obstacle.

        The obstacles that are found are recorded in `decision`.
        """
        free: dict[str, Option] = {}
        by_last_refusal = (
            sorted(options, key=lambda x: request.last_found_full(x.spec))
            if request.left
            else options
        )
        for option in by_last_refusal:
            if obstacle := self.obstacle(option, job):
                decision.obstacles.setdefault(option.platform, obstacle.reason)
                decision.note(obstacle)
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
        if request.document.strategy is Strategy.LEAST_LOADED:
            decision.loads = decision.loads or choosing.loads(not_yet_left)
        return choosing.choose(request.document, not_yet_left, replicas_on)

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
        return Reason(reasons[0].code, join_messages(reasons))
