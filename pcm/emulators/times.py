"""A job's times as the platforms write them."""

import time
from datetime import UTC, datetime

from pcm.emulators.jobs import Job


def milliseconds(moment: float | None) -> int:
    """0 for what has not happened."""
    return int((moment or 0) * 1000)


def rfc3339(moment: float | None) -> str:
    """Go's zero time for what has not happened."""
    if moment is None:
        return "0001-01-01T00:00:00Z"
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def run_time(job: Job) -> float:
    """Seconds from the job's latest start until its end, or until now."""
    started = job.started_at
    return 0.0 if started is None else (job.ended_at or time.time()) - started
