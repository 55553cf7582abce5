"""Estimates a waiting job's place among those that compete with it, and when it will start.

The queue may have 100,000 jobs, so this works from each payer's totals and treats a payer's jobs
as all of one size. It assumes that no job arrives, and that every job runs to its `max_runtime`.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pcm.domain.placement.candidates import Option
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fairness import ACTIVE_ATTEMPT_SECONDS, Claimant, Payer, Use

MAX_JOBS_FORECAST = 5000
"""A job with more than this many ahead of it gets no expected start."""


class Rivals(NamedTuple):
    """Some waiting jobs of one payer, in sum."""

    payer: Payer
    prioritized: bool
    first_seq: int
    jobs: int
    weight: float
    runtime: float
    """The sum of their `max_runtime`, in seconds."""
    promised: int
    """How many of them go ahead of fair share, because they have aged or have a reservation."""
    has_unlimited: bool

    def part(self, jobs: int) -> "Rivals":
        """Return as many of these jobs, each of the average size."""
        share = jobs / self.jobs
        return self._replace(jobs=jobs, weight=self.weight * share, runtime=self.runtime * share)


def by_payer(parts: Iterable[Rivals]) -> list[Rivals]:
    """Add up the parts that have the same payer and are equally prioritized."""
    sums: dict[tuple[Payer, bool], Rivals] = {}
    for each in parts:
        key = (each.payer, each.prioritized)
        if other := sums.get(key):
            each = Rivals(
                *key,
                min(each.first_seq, other.first_seq),
                each.jobs + other.jobs,
                each.weight + other.weight,
                each.runtime + other.runtime,
                each.promised + other.promised,
                each.has_unlimited or other.has_unlimited,
            )
        sums[key] = each
    return list(sums.values())


def jobs_ahead(
    job: Claimant, own: Sequence[Rivals], others: Sequence[Rivals], use: Use, *, is_promised: bool
) -> list[Rivals]:
    """Return the jobs that get their turn before this one, roughly in order.

    `own` has the payer's own jobs that come first, and `others` all competing jobs of other payers.
    """
    prioritized = [each for each in others if each.prioritized]
    if job.prioritized:
        return [*(each for each in prioritized if each.first_seq < job.seq), *own]
    rest = [each for each in others if not each.prioritized]
    turns = {each.payer: 0 for each in rest}
    if not is_promised and rest:
        turns.update(_fair_turns(job, own, rest, use))
    counted = ((each, max(turns[each.payer], each.promised)) for each in rest)
    return [*prioritized, *(each.part(count) for each, count in counted if count), *own]


def expected_start(
    placement: Placement, options: Sequence[Option], job: Claimant, ahead: Sequence[Rivals]
) -> datetime | None:
    """Return when one of these options will have room for the job, or None if that is unknown."""
    usable = [x for x in options if not (placement.budget_obstacle(x) or placement.closure(x))]
    reservations = placement.reservations
    if not ahead:
        needs = dict.fromkeys(tuple(placement.needs(option)) for option in usable)
        starts = (reservations.earliest_start(x, job, surely=True) for x in needs if x)
        return min(filter(None, starts), default=None)
    if sum(each.jobs for each in ahead) > MAX_JOBS_FORECAST:
        return None
    forecasts = list(_forecasts(placement, usable, job))
    if not forecasts:
        return None
    for rivals in ahead:
        runtime = None if rivals.has_unlimited else timedelta(seconds=rivals.runtime / rivals.jobs)
        for _ in range(rivals.jobs):
            first = min(forecasts, key=lambda forecast: forecast.next_room())
            first.start(rivals.weight / rivals.jobs, runtime)
    return min(filter(None, (each.start(None, None) for each in forecasts)), default=None)


def _fair_turns(
    job: Claimant, own: Sequence[Rivals], others: Sequence[Rivals], use: Use
) -> Iterator[tuple[Payer, int]]:
    """Yield how many turns each other payer takes until its use has caught up with the job's."""
    group = job.payer.group
    first_seq = min((each.first_seq for each in own), default=job.seq)
    charged = sum(each.weight for each in own) * ACTIVE_ATTEMPT_SECONDS
    by_group: dict[str, list[Rivals]] = {}
    for each in others:
        by_group.setdefault(each.payer.group, []).append(each)

    user_level, group_level = use(job.payer) + charged, use(group) + charged
    for colleague in by_group.pop(group, ()):
        count = _turns_to_reach(user_level - use(colleague.payer), [colleague], first_seq)
        group_level += colleague.part(count).weight * ACTIVE_ATTEMPT_SECONDS
        yield colleague.payer, count
    for name, members in by_group.items():
        count = _turns_to_reach(group_level - use(name), members, first_seq)
        # Only the group's total is estimated. It is divided as evenly as its members' jobs allow.
        for done, member in enumerate(sorted(members, key=lambda each: each.jobs)):
            share = min(member.jobs, math.ceil(count / (len(members) - done)))
            count -= share
            yield member.payer, share


def _turns_to_reach(gap: float, members: Sequence[Rivals], first_seq: int) -> int:
    """Return how many jobs these payers start before they have used `gap` more."""
    jobs = sum(each.jobs for each in members)
    turns = gap / (sum(each.weight for each in members) / jobs * ACTIVE_ATTEMPT_SECONDS)
    wins_a_tie = min(each.first_seq for each in members) < first_seq
    return max(0, min(jobs, math.floor(turns) + 1 if wins_a_tie else math.ceil(turns)))


class _Forecast:
    """Starts jobs in one pool, each as soon as the pool has room after the one before it."""

    def __init__(
        self, releases: Iterable[tuple[datetime, int]], own_need: int, counts_cards: bool, size: int
    ) -> None:
        self._releases: list[tuple[datetime, float]] = sorted(releases)
        self._time, self._free = self._releases[0][0], 0.0
        self._own_need, self._counts_cards, self._size = own_need, counts_cards, size
        self._is_stuck = False

    def next_room(self) -> tuple[bool, datetime]:
        """Return a sort key that puts first the pool that is next to have any room."""
        if self._free > 0 or not self._releases:
            return self._is_stuck or self._free <= 0, self._time
        return self._is_stuck, self._releases[0][0]

    def start(self, weight: float | None, runtime: timedelta | None) -> datetime | None:
        """Start a job of this weight, or with None the job in question. Return when, if ever."""
        need = min(weight, self._size) if weight and self._counts_cards else self._own_need
        while self._free < need - 1e-6 and self._releases:
            self._time, amount = heapq.heappop(self._releases)
            self._free += amount
        self._is_stuck |= self._free < need - 1e-6
        if self._is_stuck:
            return None
        self._free -= need
        if runtime:
            heapq.heappush(self._releases, (self._time + runtime, need))
        return self._time


def _forecasts(
    placement: Placement, options: Sequence[Option], job: Claimant
) -> Iterator[_Forecast]:
    """Yield a forecast for each pool that is the first to block one of the options."""
    reservations, seen = placement.reservations, set()
    for option in options:
        for pool, need in placement.needs(option):
            if need > pool.free() or reservations.in_the_way(pool, need, job):
                if pool.key not in seen:
                    seen.add(pool.key)
                    counts_cards = not pool.counts_attempts and need == option.consumption.cards
                    releases = reservations.timeline(pool).releases(None)
                    yield _Forecast(releases, need, counts_cards, pool.size)
                break
