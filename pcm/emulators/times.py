"""Formats a job's times the way the platforms report them."""

import time
from datetime import UTC, datetime

from pcm.emulators.jobs import Job


def milliseconds(moment: float | None) -> int:
    """Convert seconds to whole milliseconds. None, for what has not happened, becomes 0."""
    return int((moment or 0) * 1000)


def rfc3339(moment: float | None) -> str:
    """Format a time in UTC. None, for what has not happened, becomes Go's zero time."""
    if moment is None:
        return "0001-01-01T00:00:00Z"
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def run_time(job: Job) -> float:
    """Return the seconds from the job's latest start to its end or to now, or 0 if it never ran."""
    started = job.started_at
    return 0.0 if started is None else (job.ended_at or time.time()) - started
