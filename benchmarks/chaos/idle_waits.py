"""Finds how long each job stayed queued while nothing could account for its wait.

A forgotten job may still be placed in the end, when something else makes PCM look at it again. So
it is not enough to check that every job ends.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from benchmarks.chaos.evidence import Evidence, ReportedJob
from benchmarks.chaos.limits import Budget, Limit
from benchmarks.chaos.load import PLATFORMS
from benchmarks.chaos.recovery import Span, impossible_periods, limits_on, ready_at


def longest_idle_waits(evidence: Evidence) -> dict[str, float]:
    """Return, by job id, the longest part of the wait for a first attempt that has no excuse.

    An excuse is a fault that made work impossible, or another job in the way under the same limit.
    """
    reported_jobs = [x for x in evidence.reported_jobs if x.job_number in evidence.receipts]
    states = {each.job_number: each for each in reported_jobs}
    limits = {number: limits_on(evidence, evidence.planned_jobs[number]) for number in states}
    ready = {number: ready_at(evidence, number, states) for number in states}

    def in_the_way(other: ReportedJob, own: frozenset[Limit | Budget]) -> Iterator[Span]:
        planned = evidence.planned_jobs[other.job_number]
        platforms = {
            planned.platform,
            *planned.platforms,
            *(each.platform for each in other.attempts),
        }
        if any(limit.covers(planned, each) for limit in own for each in platforms):
            # Cards may be kept for a job while it waits for some other limit.
            may_reserve = not limits[other.job_number] <= own
            since = ready[other.job_number] if may_reserve else _first_placed_at(other)
            yield since, other.ended_at

    @cache
    def excuses(own: frozenset[Limit | Budget], platform: str | None) -> list[Span]:
        others = (span for x in (reported_jobs if own else ()) for span in in_the_way(x, own))
        faults = (x for name in ([platform] if platform else PLATFORMS) for x in impossible(name))
        return _merged([*others, *faults])

    @cache
    def impossible(platform: str) -> list[Span]:
        return impossible_periods(evidence.injected_faults, platform)

    return {
        reported.job_id: _longest_gap(
            excuses(limits[number], evidence.planned_jobs[number].platform),
            ready[number],
            min(_first_placed_at(reported), reported.ended_at, evidence.closed_at),
        )
        for number, reported in states.items()
    }


def _first_placed_at(reported: ReportedJob) -> float:
    return min(reported.placed_at, default=math.inf)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for begin, end in sorted(each for each in spans if each[0] < each[1]):
        if merged and begin <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((begin, end))
    return merged


def _longest_gap(spans: Sequence[Span], start: float, end: float) -> float:
    """Return the longest time between `start` and `end` that none of the sorted spans covers."""
    longest = 0.0
    for begin, until in [*spans, (end, end)]:
        if start >= end:
            break
        longest, start = max(longest, min(begin, end) - start), max(start, until)
    return longest
