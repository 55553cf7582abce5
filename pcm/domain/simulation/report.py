"""Sums up how long the jobs of a replay waited."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    Form,
    Key,
)
from pcm.domain.simulation.jobs import Start
from pcm.domain.simulation.swf import LeftOut

_EVERY_CAUSE = Form(dict[LeftOut, int], lambda counts: {x: counts[x] for x in LeftOut}, Counter)


@dataclass(frozen=True, kw_only=True)
class Report(JsonRecord):
    """The result of one replay. A job's wait is the time from its submit to its start."""

    cards: int
    jobs: int
    jobs_without_limit: int
    left_out: Counter[LeftOut]
    users: int
    large_jobs: int
    """How many jobs needed half of the pool or more."""
    mean_wait_seconds: float
    p95_wait_seconds: float
    """The shortest wait that at least 95% of the jobs did not exceed."""
    worst_wait_seconds: float
    large_jobs_mean_wait_seconds: float | None
    median_user_mean_wait_seconds: float
    """The median, over the users, of each user's mean wait."""
    utilisation: float
    """The share of the pool's time that jobs used, from the first submit to the last end."""

    _json_keys = ("cards", "jobs", "jobs_without_limit", Key("left_out", form=_EVERY_CAUSE))


def summarise(starts: Sequence[Start], cards: int, left_out: Counter[LeftOut]) -> Report:
    """Return the report on a replay in which at least one job started."""
    waits, large_waits, waits_by_user = [], [], defaultdict(list)
    for job, at in starts:
        wait = at - job.submitted
        waits.append(wait)
        waits_by_user[job.user].append(wait)
        if 2 * job.cards >= cards:
            large_waits.append(wait)
    waits.sort()
    first_submit = min(job.submitted for job, _ in starts)
    span = max(at - first_submit + job.run_time for job, at in starts)
    return Report(
        cards=cards,
        jobs=len(starts),
        jobs_without_limit=sum(job.limit is None for job, _ in starts),
        left_out=left_out,
        users=len(waits_by_user),
        large_jobs=len(large_waits),
        mean_wait_seconds=fmean(waits),
        p95_wait_seconds=waits[math.ceil(len(waits) * 95 / 100) - 1],
        worst_wait_seconds=waits[-1],
        large_jobs_mean_wait_seconds=fmean(large_waits) if large_waits else None,
        median_user_mean_wait_seconds=median(map(fmean, waits_by_user.values())),
        utilisation=math.fsum(job.cards * job.run_time for job, _ in starts) / (cards * span),
    )
