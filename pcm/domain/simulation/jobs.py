"""The jobs of a workload trace. All times are in the trace's own seconds."""

from typing import NamedTuple


class TraceJob(NamedTuple):
    number: int
    user: str
    submitted: float
    cards: int
    limit: float | None
    """The time that the user asked for, which becomes `max_runtime`, or None."""
    run_time: float
    """How long the job ran, cut at `limit`. The scheduler never sees this."""


class Start(NamedTuple):
    """When the scheduler started a job."""

    job: TraceJob
    at: float
