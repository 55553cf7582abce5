"""Sweeps: one document with a grid of parameters, run as many jobs."""

import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.job_fields import as_param_name, read_at
from pcm.domain.parsing.field_errors import FieldError, quoted
from pcm.domain.parsing.fields import MAX_LABEL_LENGTH, Count, Form, as_mapping, as_text
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState

MAX_JOBS = 10_000
MAX_TOTAL_BYTES = 128 * 2**20

Grid = tuple[tuple[str, tuple[str, ...]], ...]


def _as_grid(value: object) -> Grid:
    """Read a mapping of names to lists of values.

    A list of such pairs is accepted too, for senders whose maps do not keep their order.
    """
    entries = value if isinstance(value, list | tuple) else as_mapping(value).items()
    grid: dict[str, tuple[str, ...]] = {}
    for entry in entries:
        if not isinstance(entry, list | tuple) or len(entry) != 2 or not isinstance(entry[0], str):
            raise ValueError("expected a mapping such as lr: [1e-3, 1e-4]")
        name = read_at(entry[0], as_param_name, entry[0])
        if name in grid:
            raise FieldError("is repeated", name)
        grid[name] = read_at(name, _as_grid_values, entry[1])
    if not grid:
        raise ValueError("must not be empty")
    if math.prod(map(len, grid.values())) > MAX_JOBS:
        raise ValueError(f"makes more than {MAX_JOBS:,} jobs")
    return tuple(grid.items())


def _as_grid_values(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError("expected a list of values, such as [1, 2]")
    values: dict[str, None] = {}
    for index, item in enumerate(value):
        if (text := read_at(index, as_text, item)) in values:
            raise FieldError(f"{quoted(text)} is repeated, which would run a job twice", index)
        values[text] = None
    return tuple(values)


class SweepSettings(Form):
    """The `sweep` section of a sweep document."""

    grid: Annotated[Grid, BeforeValidator(_as_grid)]
    """Each parameter's name and values. The sweep has one job for each combination."""
    max_parallel: Annotated[Count, Field(ge=1)] | None = None
    """The most jobs that may have an active attempt at once."""
    pause_after_failures: Annotated[Count, Field(ge=1)] | None = None
    """The sweep starts no more jobs after this many have failed in a row."""


class SweepSpec(JobSpec):
    """A validated sweep document: a job document with a `sweep` section."""

    sweep: SweepSettings

    def points(self) -> list[JobSpec]:
        """Return one job document for each combination. The last parameter varies fastest."""
        shared = {name: getattr(self, name) for name in self.model_fields_set - {"sweep", "key"}}
        template = JobSpec.model_construct(**shared).with_defaults(folder=self.folder)
        template = template.with_origin(self.origin)
        names = [name for name, _ in self.sweep.grid]
        combinations = itertools.product(*(values for _, values in self.sweep.grid))
        jobs = []
        for index, values in enumerate(combinations):
            changes: dict[str, object] = {
                "params": (*self.params, *zip(names, values, strict=True))
            }
            if self.name:
                changes["name"] = f"{self.name[: MAX_LABEL_LENGTH - 6]}-{index}"
            jobs.append(template.model_copy(update=changes))
        return jobs

    @model_validator(mode="after")
    def _check_expansion(self) -> Self:
        fixed = dict(self.params)
        for name, _ in self.sweep.grid:
            if name in fixed:
                raise FieldError("is in params too", "sweep", "grid", name)
        count = math.prod(len(values) for _, values in self.sweep.grid)
        shared = len(json.dumps(self.model_dump(mode="json", exclude={"sweep"})))
        longest = sum(len(name) + max(map(len, values)) for name, values in self.sweep.grid)
        if count * (shared + longest) > MAX_TOTAL_BYTES:
            raise FieldError(
                f"its jobs' documents total more than {MAX_TOTAL_BYTES // 2**20} MiB", "sweep"
            )
        return self


@dataclass(frozen=True, kw_only=True)
class SweepRecord:
    """A sweep as it is stored."""

    id: str
    user: str
    key: str | None
    name: str | None
    created_at: datetime
    max_parallel: int | None
    pause_after_failures: int | None
    failures_in_a_row: int = 0
    paused: bool = False

    def after(self, outcome: JobState) -> Self:
        """Return the sweep after one of its jobs has ended in this state.

        A failure adds to `failures_in_a_row`, a success resets it, and a stop does not change it.
        """
        if outcome is JobState.STOPPED:
            return self
        streak = self.failures_in_a_row + 1 if outcome is JobState.FAILED else 0
        paused = self.paused or streak >= (self.pause_after_failures or math.inf)
        return replace(self, failures_in_a_row=streak, paused=paused)

    def obstacle(self, active: Mapping[str, int]) -> Reason | None:
        """Return why the sweep may not start another job, or None if it may.

        `active` gives each sweep's number of jobs with an active attempt.
        """
        if self.paused:
            return Reason(
                Code.SWEEP_PAUSED,
                f"{self.id} paused itself after {self.pause_after_failures} failures in a row;"
                f" run `pcm sweep resume {self.id}` to continue",
            )
        if self.max_parallel is not None and active.get(self.id, 0) >= self.max_parallel:
            message = f"{self.id} is at its max_parallel of {self.max_parallel}"
            return Reason(Code.MAX_PARALLEL, message)
        return None
