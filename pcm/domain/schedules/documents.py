"""Treats the three types of document that a schedule can hold alike."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.labels import MAX_LABELS
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.sweeps import SweepSpec

LABEL = "schedule"

Runnable = JobSpec | PipelineSpec
"""A job, a sweep or a pipeline."""


def type_of(fields: Mapping[str, Any]) -> type[Runnable]:
    if "steps" in fields:
        return PipelineSpec
    return SweepSpec if "sweep" in fields else JobSpec


def jobs_of(document: Runnable) -> list[JobSpec]:
    """Return the document of each job that one run has."""
    if isinstance(document, PipelineSpec):
        return list(document.steps.values())
    return document.points() if isinstance(document, SweepSpec) else [document]


def for_occurrence(document: Runnable, schedule: str, due_at: datetime) -> Runnable:
    """Return what to submit for one occurrence, or raise `InvalidInput` if there can be no run.

    The key names the occurrence, so the database itself refuses a second run of it.
    """
    if document.key is not None:
        raise InvalidInput("key: PCM gives each run a key of its own; remove it", field="key")
    name, key = document.name or schedule, f"{LABEL}/{schedule}/{due_at:%Y-%m-%dT%H:%MZ}"
    if isinstance(document, PipelineSpec):
        return replace(document, name=name, key=key).with_steps(lambda x: _labelled(x, schedule))
    return _labelled(document, schedule).model_copy(update={"name": name, "key": key})


def _labelled(document: JobSpec, schedule: str) -> JobSpec:
    labels = document.labels or {}
    if LABEL in labels or len(labels) >= MAX_LABELS:
        raise InvalidInput(
            f"labels: PCM adds the label {LABEL}, so give at most {MAX_LABELS - 1} other labels",
            field="labels",
        )
    return document.model_copy(update={"labels": labels | {LABEL: schedule}})
