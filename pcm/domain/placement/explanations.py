"""Builds the answers of `pcm plan` and `pcm why` from placement's decisions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from pcm.domain.catalogue.specs import Allocation, Spec
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Derived,
)
from pcm.domain.placement.candidates import Candidates, Option
from pcm.domain.placement.decisions import Decision
from pcm.domain.placement.fit import Request, size_rank
from pcm.domain.placement.strategies import Strategy
from pcm.domain.platforms.state import REMOVAL_REMEDY, is_removal
from pcm.domain.reasons import Code, Objection, Reason
from pcm.domain.states import JobState

_REMEDIES = {
    Code.SAVED: "run `pcm release`",
    Code.DEPENDENCY: "wait: the job can be placed once those jobs have succeeded",
    Code.QUOTA: "wait for the jobs that use the limit, or stop one; an operator can raise it"
    " with `pcm quota set`",
    Code.BUDGET: "wait for next month, or lower max_runtime; an operator can raise the budget"
    " with `pcm quota set`",
    Code.OVER_LIMIT: (
        "stop the job and ask for less, or raise the limit: a quota with `pcm quota set`, and"
        " max_cards in the configuration"
    ),
    Code.UNPRICED: "an operator can price the spec with `pcm specs price`",
    Code.NOT_ALLOWED: (
        "an operator can change the spec's scenes, the user's organisations, or the setting that"
        " the reason names"
    ),
    Code.MISSING_DATA: "copy the data there and record it with `pcm data add`",
    Code.CORDONED: "an operator can run `pcm platforms uncordon`",
    Code.MAX_PARALLEL: "wait: the job gets its turn as the sweep's other jobs end",
    Code.SWEEP_PAUSED: "look at the failures, then run `pcm sweep resume`",
    Code.NO_PLATFORM: "an operator can start the workers, for instance with `pcm up`",
    Code.NO_WORKER: (
        "an operator can start that worker, as with `pcm up`; if it runs, see `pcm doctor`"
    ),
    Code.NOT_SYNCED: (
        "an operator can start the platform's worker, as with `pcm up`; if it runs, `pcm specs"
        " sync` shows what goes wrong"
    ),
    Code.SPEC_NOT_SHELVED: "an operator can run `pcm specs shelve`",
    Code.SPEC_UNAVAILABLE: "the job can be placed if the platform offers the spec again",
    Code.PLATFORM_UNREACHABLE: "PCM keeps probing, and carries on when the platform answers",
    Code.PLATFORM_THROTTLED: "PCM carries on after the pause; set a rate_limit to avoid pauses",
    Code.CREDENTIALS_REJECTED: "give the platform's worker a valid secret",
    Code.NO_CAPACITY: (
        "wait for other jobs there to end; if the platform has refused the job, check the account's"
        " limits and balance"
    ),
    Code.MAX_ACTIVE: (
        "wait for other jobs on the platform to end; an operator can raise its max_active, and"
        " restart its worker"
    ),
    Code.MAX_CARDS: (
        "wait for other jobs on the platform to end; an operator can raise its max_cards, and"
        " restart its worker"
    ),
    Code.RESERVED: "wait for that job to start; one with a short max_runtime may run before it",
    Code.IN_LINE: "no action is needed: the job's turn is coming",
    Code.OUTCOME_UNKNOWN: (
        "no action is needed: PCM follows the remote job if it exists, and otherwise sends it again"
    ),
    Code.PLATFORM_QUEUE: "wait for the platform; a job that sets move_after tries another one",
    Code.CALL_FAILED: "PCM keeps trying; if the job is gone for good, run `pcm abandon`",
    Code.INTERNAL_ERROR: "an operator will find the cause in the workers' logs",
}


@dataclass(frozen=True, kw_only=True)
class Assignment(JsonRecord):
    """How many of a job's replicas would run on one spec."""

    platform: str
    spec: Spec
    replicas: int
    allocation: Allocation | None = None
    """What each replica would get on each node."""


@dataclass(frozen=True, kw_only=True)
class Plan(JsonRecord):
    """What would happen to a job if it were submitted now."""

    platform: str | None
    """Where the first replica would go, or None if none could be placed now."""
    spec: Spec | None
    """The spec that the first replica would use."""
    unit_price: Decimal | None
    """That spec's price for one node and one hour."""
    worst_case_cost: Decimal | None
    """The cost if every replica and every retry ran until `max_runtime`.

    It is None if the job has no `max_runtime` or a spec has no price.
    """
    assignments: tuple[Assignment, ...]
    refused: bool
    """Whether submitting the job would be refused."""
    reason: Reason | None
    """Why the job would be refused or would wait, or None if it would be placed at once."""
    objections: tuple[Objection, ...]
    warnings: tuple[JobWarning, ...] = ()
    """What is probably not as the job's author meant it."""


@dataclass(frozen=True, kw_only=True)
class Explanation(JsonRecord):
    """Why a job is in its present state."""

    job_id: str
    state: JobState
    reason: Reason | None
    position: int | None = None
    """The job's place, from 1, among its user's waiting jobs that ask for the same things."""
    objections: tuple[Objection, ...] = ()
    queue_position: int | None = None
    """The job's place, from 1, among all users' jobs that wait for the same platforms or quota."""
    expected_start: datetime | None = None
    """When PCM expects to place the job if other jobs run to their limits, or None if unknown."""
    reserved_in: str | None = None
    """The limit in which room is kept for the job, such as `east's max_cards of 64`, if any."""
    prioritized: bool = False

    @property
    def remedy(self) -> str | None:
        """What would let the job go on, or None if it has ended or there is no advice."""
        if self.reason is None or self.state.final:
            return None
        return REMOVAL_REMEDY if is_removal(self.reason) else _REMEDIES.get(self.reason.code)

    _json_keys = (..., Derived("remedy"))


def objections(
    candidates: Candidates, decision: Decision, platforms: Iterable[str] = ()
) -> tuple[Objection, ...]:
    """Return why each candidate platform got no replica, in order of platform name.

    Any of `platforms` that the job's own list of platforms leaves out is reported too.
    """
    named = candidates.request.document.chosen_platforms()
    not_named = {
        name: Reason(Code.NOT_A_CANDIDATE, f"{name} is not among the job's platforms")
        for name in platforms
        if named and name not in named
    }
    chosen = {option.platform for option in decision.placed.values()}
    # Reversed, so that each platform's best option is the one that stays in the dictionary.
    best = {option.platform: option for option in reversed(candidates.options)}
    outranked = {
        name: Reason(
            Code.OUTRANKED,
            f"{name}: spec {option.spec.id} fits,"
            f" but {_why_outranked(option, candidates.request, decision)}",
        )
        for name, option in best.items()
        if chosen and name not in chosen and name not in decision.obstacles
    }
    reasons = {**not_named, **outranked, **decision.obstacles, **candidates.objections}
    return tuple(
        Objection(name, reason.code, reason.message)
        for name, reason in sorted(reasons.items())
        if name not in chosen
    )


def _why_outranked(loser: Option, request: Request, decision: Decision) -> str:
    """Say why a platform that could have taken the job got none of the placed replicas."""
    document, winner = request.document, next(iter(decision.placed.values()))
    chosen = " and ".join(dict.fromkeys(option.platform for option in decision.placed.values()))
    waits_in_line = decision.waiting is not None and decision.waiting.code is Code.IN_LINE
    if waits_in_line and loser.capacity.backlogged_gate(document.kind, loser.size):
        return "earlier jobs are still being sent there"
    if document.pinned:
        return f"the replicas being placed are pinned to {chosen}"
    if loser.platform in request.left:
        more_recently = f" more recently than from {winner.platform}"
        moved_from_both = winner.platform in request.left
        when = more_recently if moved_from_both else ""
        if loser.spec.queue_key in request.left:
            return f"the job found no room there{when and ' more recently'}"
        return f"the job was moved away from there{when}"
    match document.strategy:
        case Strategy.CHEAPEST:
            return _why_spec_ranks_first(winner.spec, loser.spec)
        case Strategy.ORDERED:
            return f"{winner.platform} comes earlier in the job's platforms"
        case Strategy.LEAST_LOADED:
            if decision.loads[winner.platform] < decision.loads[loser.platform]:
                return f"{winner.platform} is less loaded"
            return f"the loads are equal, and {_why_spec_ranks_first(winner.spec, loser.spec)}"
        case Strategy.WEIGHTED:
            if document.replica_count == 1:
                return f"it is {winner.platform}'s turn by the job's weights"
            return f"the job's weights give the replicas to {chosen}"


def _why_spec_ranks_first(winner: Spec, loser: Spec) -> str:
    """Say which part of `fit.rank` puts one spec ahead of another."""
    if winner.unit_price != loser.unit_price:
        if loser.unit_price is None:
            return f"it has no price, and {winner.platform}'s spec has one"
        return f"{winner.platform} is cheaper"
    same_size = size_rank(winner) == size_rank(loser)
    advantage = "comes first in the catalogue" if same_size else "is a closer fit"
    price = "is also unpriced" if winner.unit_price is None else "costs the same"
    return f"{winner.platform}'s spec {winner.id} {price} and {advantage}"
