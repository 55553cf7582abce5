"""Finds the job of a sweep that has the best value of a metric."""

from collections.abc import Sequence
from dataclasses import dataclass

from pcm.domain.errors import Refused, WaitTimeout
from pcm.domain.jobs.views import Job
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import Flattened
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.outputs import OutputState

_NAMES_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class BestJob(JsonRecord):
    """A sweep's best job so far, and how far the comparison is from complete."""

    job: Job
    metric: str
    value: float
    compared: int
    """How many ended jobs have the metric."""
    active: int
    """How many jobs have not ended."""
    collecting: int
    """How many ended jobs' outputs are still being collected."""
    lacking: int
    """How many other jobs do not have the metric."""

    _json_keys = (Flattened("job"), ...)


def is_collecting(job: Job) -> bool:
    return job.state.final and bool(job.outputs and job.outputs.state is OutputState.COLLECTING)


def best_of(sweep_id: str, jobs: Sequence[Job], metric: str, *, highest: bool) -> BestJob:
    """Return the best of the ended jobs, however they ended. Of equals, the first is returned.

    If none has the metric, raise `WaitTimeout` while some are being collected, or else `Refused`.
    """
    ended = [job for job in jobs if job.state.final]
    active, collecting = len(jobs) - len(ended), sum(map(is_collecting, ended))
    if rivals := [job for job in ended if metric in job.metrics]:
        best = (max if highest else min)(rivals, key=lambda job: job.metrics[metric])
        return BestJob(
            job=best,
            metric=metric,
            value=best.metrics[metric],
            compared=len(rivals),
            active=active,
            collecting=collecting,
            lacking=sum(metric not in job.metrics and not is_collecting(job) for job in ended),
        )
    problem = f"no job of {sweep_id} has the metric {quoted(metric)}"
    if collecting:
        raise WaitTimeout(f"{problem} yet; the outputs of {collecting:,} are still being collected")
    raise Refused("; ".join([problem, *_hints(ended, active)]))


def _hints(ended: Sequence[Job], active: int) -> list[str]:
    names = sorted({name for job in ended for name in job.metrics})
    hints = []
    if names:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        hints.append(f"the metrics are {', '.join(map(quoted, names[:_NAMES_SHOWN]))}{more}")
    elif troubled := next((x for x in ended if x.outputs and x.outputs.message), None):
        hints.append(f"`pcm outputs {troubled.id}` reports a problem with that job's outputs")
    elif ended:
        hints.append("a job reports metrics by writing metrics.json in $PCM_OUTPUT")
    if active:
        hints.append(f"{active:,} of its jobs {'has' if active == 1 else 'have'} not ended")
    return hints
