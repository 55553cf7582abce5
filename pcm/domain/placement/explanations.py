"""The answers of `plan` and `why`."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.views import fields_as_json
from pcm.domain.placement.decisions import Candidates, Decision
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState

_REMEDIES = {
    Code.SAVED: "run `pcm release`",
    Code.DEPENDENCY: "it is queued once those jobs have succeeded",
    Code.QUOTA: "wait for the jobs that hold the limit, stop one, or raise it with `pcm quota set`",
    Code.BUDGET: "wait for next month, lower max_runtime, or raise the budget with `pcm quota set`",
    Code.OVER_LIMIT: "raise the limit with `pcm quota set`, or stop the job and ask for less",
    Code.UNPRICED: "an operator can price the spec with `pcm specs price`",
    Code.NOT_ALLOWED: "an operator can change the spec's scenes, or the user's organisations",
    Code.MISSING_DATA: "copy the data there and record it with `pcm data add`",
    Code.CORDONED: "an operator can run `pcm platforms uncordon`",
    Code.MAX_PARALLEL: "it goes on as the sweep's other jobs end",
    Code.SWEEP_PAUSED: "look at the failures, then run `pcm sweep resume`",
    Code.NO_PLATFORM: "start the workers, for instance with `pcm up`",
    Code.NO_WORKER: "start that worker, for instance with `pcm up`",
    Code.NOT_SYNCED: "start the platform's worker; `pcm specs sync` shows what goes wrong",
    Code.SPEC_NOT_SHELVED: "an operator can run `pcm specs shelve`",
    Code.SPEC_UNAVAILABLE: "it goes on if the platform offers the spec again",
    Code.PLATFORM_UNREACHABLE: "PCM keeps probing, and carries on when the platform answers",
    Code.PLATFORM_THROTTLED: "PCM carries on after the pause; a rate_limit would prevent it",
    Code.CREDENTIALS_REJECTED: "give the platform's worker a valid secret",
    Code.NO_CAPACITY: "PCM keeps asking; check the account's limits and balance there",
    Code.MAX_ACTIVE: "it goes on as jobs there end, or if max_active is raised",
    Code.IN_LINE: "nothing: its turn is coming",
    Code.OUTCOME_UNKNOWN: "nothing: PCM adopts the job if it exists, and else sends it again",
    Code.PLATFORM_QUEUE: "wait for the platform; move_after would have PCM try another",
    Code.CALL_FAILED: "PCM keeps trying; if the job is gone for good, run `pcm abandon`",
    Code.INTERNAL_ERROR: "an operator will find the cause in the workers' logs",
}


@dataclass(frozen=True)
class Objection:
    platform: str
    code: Code
    message: str

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self)


@dataclass(frozen=True, kw_only=True)
class Assignment:
    platform: str
    spec: Spec
    replicas: int

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What would happen to a job if it were submitted now."""

    platform: str | None
    """With `spec` and `unit_price`: where its first replica would go."""
    spec: Spec | None
    unit_price: Decimal | None
    worst_case_cost: Decimal | None
    """Every replica and retry running to `max_runtime`. None without that, or without a price."""
    assignments: tuple[Assignment, ...]
    refused: bool
    reason: Reason | None
    """Why it would be refused, or would wait."""
    objections: tuple[Objection, ...]

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self)


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Why a job is in its present state."""

    job_id: str
    state: JobState
    reason: Reason | None
    position: int | None = None
    """Its place among its user's waiting jobs of the same request, from 1."""
    objections: tuple[Objection, ...] = ()

    @property
    def remedy(self) -> str | None:
        """What would change it."""
        return _REMEDIES.get(self.reason.code) if self.reason and not self.state.final else None

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self) | {"remedy": self.remedy}


def objections(
    candidates: Candidates, decision: Decision, platforms: Iterable[str] = ()
) -> tuple[Objection, ...]:
    """For each candidate that got no replica, and each other one of `platforms`, why not."""
    named = candidates.request.document.chosen_platforms()
    unnamed = {
        name: Reason(Code.NOT_A_CANDIDATE, f"{name} is not among the job's platforms")
        for name in platforms
        if named and name not in named
    }
    chosen = {option.platform for option in decision.placed.values()}
    strategy = candidates.request.document.strategy
    outranked = {
        option.platform: Reason(
            Code.OUTRANKED,
            f"{option.platform}: spec {option.spec.id} fits, but {strategy} prefers another",
        )
        for option in reversed(candidates.options if chosen else ())
    }
    reasons = {**unnamed, **outranked, **decision.obstacles, **candidates.objections}
    return tuple(
        Objection(name, reason.code, reason.message)
        for name, reason in sorted(reasons.items())
        if name not in chosen
    )
