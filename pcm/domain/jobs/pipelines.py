"""Pipelines as they are stored, and as the client returns them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple, Self

from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import Derived, Omitted
from pcm.domain.placement.explanations import Plan
from pcm.domain.states import JobState

# A pipeline is in the first of these states that one of its steps is in.
_PRECEDENCE = (
    *(JobState.RUNNING, JobState.STOPPING, JobState.PENDING, JobState.SUBMITTING),
    *(JobState.SAVED, JobState.QUEUED, JobState.FAILED, JobState.STOPPED, JobState.SUCCEEDED),
)


@dataclass(frozen=True, kw_only=True)
class PipelineRecord:
    """A pipeline as it is stored."""

    id: str
    user: str
    org: str | None
    key: str | None
    name: str | None
    created_at: datetime
    graph: Mapping[str, Sequence[str]]
    """The names of the steps that each step waits for."""


class StepOf(NamedTuple):
    """Says which step of which pipeline a job runs."""

    pipeline_id: str
    name: str


class StepJob(NamedTuple):
    """One of the jobs that a step has had."""

    step: str
    job_id: str
    state: JobState
    ended_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class PipelineStep(JsonRecord):
    """One step of a pipeline, with its latest job."""

    name: str
    job_id: str
    state: JobState
    after: tuple[str, ...]
    """The names of the steps that must succeed first, from its `after` and its `inputs`."""
    earlier_jobs: tuple[str, ...]
    """The ids of the jobs that restarts and retries have replaced, the oldest first."""
    warnings: tuple[JobWarning, ...] = field(default=(), compare=False)
    """What is probably not as the author meant it. Only the answer to a submit has any."""


@dataclass(frozen=True, kw_only=True)
class Pipeline(JsonRecord):
    """A pipeline as it stood when it was read."""

    id: str
    name: str | None
    key: str | None
    user: str
    org: str | None
    """The organisation that pays."""
    state: JobState
    """The state of the most advanced active step, or else the worst of the steps' final states."""
    created_at: datetime
    ended_at: datetime | None
    """When the last step ended. It is None while any is active, and so again after a retry."""
    steps: tuple[PipelineStep, ...]
    """The steps in the document's order, except that each follows those that it waits for."""
    repeated: bool = field(default=False, compare=False)
    """Whether this answers a submit whose key named an earlier pipeline."""

    @property
    def ended(self) -> bool:
        """Whether all of the steps have ended."""
        return self.state.final

    @property
    def jobs(self) -> tuple[str, ...]:
        """The id of each step's latest job, in the order of `steps`."""
        return tuple(step.job_id for step in self.steps)

    @property
    def warnings(self) -> tuple[JobWarning, ...]:
        """The steps' warnings, each once. A message starts with the steps that it is about."""
        return _grouped({step.name: step.warnings for step in self.steps})

    def with_warnings(self, by_step: Mapping[str, tuple[JobWarning, ...]]) -> Self:
        """Return a copy whose steps have these warnings."""
        return replace(self, steps=tuple(replace(x, warnings=by_step[x.name]) for x in self.steps))

    _json_keys = (..., Omitted("repeated"), Derived("warnings"), Derived("ended"))


@dataclass(frozen=True, kw_only=True)
class PipelinePlan(JsonRecord):
    """What would happen to each step of a pipeline, if it could start now."""

    steps: dict[str, Plan]
    """Each step's plan, by name. A plan takes no account of the room that other steps would use."""

    @property
    def refused(self) -> bool:
        """Whether submitting the pipeline would be refused."""
        return any(plan.refused for plan in self.steps.values())

    @property
    def worst_case_cost(self) -> Decimal | None:
        """The sum of the steps' worst cases, or None if one of them is unknown."""
        costs = [plan.worst_case_cost for plan in self.steps.values()]
        return None if None in costs else sum(filter(None, costs), Decimal(0))

    @property
    def warnings(self) -> tuple[JobWarning, ...]:
        """The steps' warnings, each once. A message starts with the steps that it is about."""
        return _grouped({name: plan.warnings for name, plan in self.steps.items()})

    _json_keys = (..., Derived("refused"), Derived("worst_case_cost"), Derived("warnings"))


def overall_state(states: Iterable[JobState]) -> JobState:
    """Return the one state that stands for those of several jobs."""
    return min(states, key=_PRECEDENCE.index)


def view_pipeline(record: PipelineRecord, jobs: Iterable[StepJob]) -> Pipeline:
    """Build the caller's view of a pipeline, from all of its jobs in their order of arrival."""
    by_step: dict[str, list[StepJob]] = {}
    for job in jobs:
        by_step.setdefault(job.step, []).append(job)
    latest = [each[-1] for each in by_step.values()]
    state = overall_state(job.state for job in latest)
    return Pipeline(
        id=record.id,
        name=record.name,
        key=record.key,
        user=record.user,
        org=record.org,
        state=state,
        created_at=record.created_at,
        ended_at=max(x.ended_at for x in latest if x.ended_at) if state.final else None,
        steps=tuple(
            PipelineStep(
                name=job.step,
                job_id=job.job_id,
                state=job.state,
                after=tuple(record.graph.get(job.step, ())),
                earlier_jobs=tuple(each.job_id for each in by_step[job.step][:-1]),
            )
            for job in latest
        ),
    )


def _grouped(by_step: Mapping[str, Iterable[JobWarning]]) -> tuple[JobWarning, ...]:
    steps: dict[JobWarning, list[str]] = {}
    for name, warnings in by_step.items():
        for warning in warnings:
            steps.setdefault(warning, []).append(name)
    return tuple(
        JobWarning(x.code, f"step{'s' if len(names) > 1 else ''} {', '.join(names)}: {x.message}")
        for x, names in steps.items()
    )
