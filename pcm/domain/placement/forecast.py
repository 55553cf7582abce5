"""Estimates when a waiting job will start, by starting the jobs that are ahead of it in turn.

It assumes that no job arrives, none is backfilled, and every job runs to its `max_runtime`.
"""

import heapq
from collections.abc import Sequence
from datetime import datetime, timedelta

from pcm.domain.placement.candidates import Option
from pcm.domain.placement.consumption import Bottleneck, owners_of
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fairness import Claimant
from pcm.domain.placement.pools import Pool
from pcm.domain.placement.standing import Rivals

MAX_JOBS_AHEAD = 1000
"""A job with more than this many ahead of it gets no expected start."""
_HORIZON = timedelta(days=3650)
# A payer's jobs are all given their average size, which need not be a whole number.
_ROUNDING = 1e-6


def expected_start(
    placement: Placement, options: Sequence[Option], job: Claimant, ahead: Sequence[Rivals]
) -> datetime | None:
    """Return when one of these options will have room for the job, or None if that is unknown."""
    usable = [x for x in options if not (placement.budget_obstacle(x) or placement.closure(x))]
    if sum(each.jobs for each in ahead) > MAX_JOBS_AHEAD:
        return None
    needs = dict.fromkeys(tuple(placement.needs(option)) for option in usable)
    starts = (placement.reservations.earliest_start(x, job, surely=True) for x in needs if x)
    if_it_were_next = min(filter(None, starts), default=None)
    if if_it_were_next is None or not ahead:
        return if_it_were_next
    in_its_turn = _start_after(placement, _routes(placement, usable, ahead), ahead)
    return in_its_turn and max(in_its_turn, if_it_were_next)


def _start_after(
    placement: Placement, routes: Sequence["_Route"], ahead: Sequence[Rivals]
) -> datetime | None:
    for rivals in ahead:
        runtime = None if rivals.has_unlimited else timedelta(seconds=rivals.runtime / rivals.jobs)
        payers = owners_of(rivals.payer.user, rivals.payer.org)
        shared = [[pool for pool in route if pool.counts(payers)] for route in routes]
        for _ in range(rivals.jobs):
            if route := min(shared, key=_next_room):
                _start(route, rivals.weight / rivals.jobs, runtime, placement.now)
    # Routes share pools, so each is only asked when it would have room.
    times = ([placement.now, *(x.room_at(x.own_need) for x in route)] for route in routes)
    return min((max(filter(None, each)) for each in times if None not in each), default=None)


class _PoolForecast:
    """One pool, in which jobs start one after another."""

    def __init__(self, placement: Placement, pool: Pool, own_need: int, own_cards: int) -> None:
        self._pool, self.own_need = pool, own_need
        self._counts_cards = not pool.counts_attempts and own_need == own_cards
        self._releases: list[tuple[datetime, float]] = sorted(
            placement.reservations.timeline(pool).releases(None)
        )
        self.time, self.free = placement.now, 0.0
        self._is_stuck = False

    def counts(self, payers: Sequence[object]) -> bool:
        """Return whether the jobs of this user and organisation take from the pool."""
        return self._pool.key.owner.level == "platform" or self._pool.key.owner in payers

    def need_of(self, weight: float) -> float:
        return min(weight, self._pool.size) if self._counts_cards else self.own_need

    def next_room(self) -> datetime | None:
        """Return when the pool next has any room, or None if it never has."""
        if self._is_stuck or self.free > _ROUNDING:
            return None if self._is_stuck else self.time
        return self._releases[0][0] if self._releases else None

    def room_at(self, need: float) -> datetime | None:
        """Move on to when this much is free, and return that time, or None if it never is."""
        while self.free < need - _ROUNDING and self._releases:
            end, amount = heapq.heappop(self._releases)
            self.time, self.free = max(self.time, end), self.free + amount
        self._is_stuck |= self.free < need - _ROUNDING
        return None if self._is_stuck else self.time

    def take(self, need: float, start: datetime | None, end: datetime | None) -> None:
        """Start a job. With no start the jobs behind it never start, and with no end it stays."""
        self._is_stuck |= start is None
        self.time, self.free = start or self.time, self.free - need
        if end:
            heapq.heappush(self._releases, (end, need))


_Route = Sequence[_PoolForecast]
"""The pools that one option takes from."""


def _routes(
    placement: Placement, options: Sequence[Option], ahead: Sequence[Rivals]
) -> list[_Route]:
    """Return the different routes of these options, without the pools that cannot run out."""
    jobs, weight = sum(each.jobs for each in ahead), sum(each.weight for each in ahead)
    pools: dict[Bottleneck, _PoolForecast] = {}
    routes: dict[_Route, None] = {}
    for option in options:
        scarce = [
            (pool, need)
            for pool, need in placement.needs(option)
            if pool.free() < need * (jobs + 1) + (0 if pool.counts_attempts else weight)
        ]
        for pool, need in scarce:
            if pool.key not in pools:
                pools[pool.key] = _PoolForecast(placement, pool, need, option.consumption.cards)
        routes[tuple(pools[pool.key] for pool, _ in scarce)] = None
    return list(routes)


def _next_room(route: _Route) -> float:
    times = [pool.next_room() for pool in route]
    return max((time.timestamp() if time else float("inf") for time in times), default=0)


def _start(route: _Route, weight: float, runtime: timedelta | None, now: datetime) -> None:
    """Start one job on the route, as soon as all of its pools have room."""
    times = [pool.room_at(pool.need_of(weight)) for pool in route]
    start = None if None in times else max(filter(None, times))
    end = start + runtime if start and runtime and start - now < _HORIZON else None
    for pool in route:
        pool.take(pool.need_of(weight), start, end)
