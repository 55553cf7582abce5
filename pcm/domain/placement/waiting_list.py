"""Finds the few lanes that could use the room that has come free, among all those that wait."""

import math
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from pcm.domain.billing.quota import Measure, Scope
from pcm.domain.placement import fairness
from pcm.domain.placement.consumption import Bottleneck, Owner
from pcm.domain.placement.decisions import CLOSED_GATE, FULL_GATE, Placement
from pcm.domain.placement.fairness import Claimant, FairQueue
from pcm.domain.placement.lanes import Lane
from pcm.domain.placement.pools import Pool, quota_bottleneck
from pcm.domain.placement.reservations import patience


class _Waiter(NamedTuple):
    need: float
    lane: Lane
    claimant: Claimant


class WaitingList:
    """The lanes that have jobs, indexed by what they wait for."""

    def __init__(self, lanes: Iterable[Lane] = ()) -> None:
        self.lanes: dict[str, Lane] = {}
        self.prioritized: dict[str, Lane] = {}
        self._waiters: dict[Owner, dict[str, dict[str, _Waiter]]] = {}
        self.update(lanes)

    def update(self, lanes: Iterable[Lane]) -> None:
        """Replace what is known of these lanes."""
        for lane in lanes:
            self._remove(lane.id)
            if lane.jobs:
                self.lanes[lane.id] = lane
                if lane.prioritized:
                    self.prioritized[lane.id] = lane
                claimant = lane.claimant()
                for (owner, name), amount in lane.needs:
                    waiters = self._waiters.setdefault(owner, {}).setdefault(name, {})
                    waiters[lane.id] = _Waiter(amount, lane, claimant)

    def bottlenecks(self, owner: Owner) -> list[Bottleneck]:
        """Return the owner's bottlenecks for which a lane waits."""
        return [Bottleneck(owner, name) for name in self._waiters.get(owner, ())]

    def waiting_on(self, owner: Owner) -> Iterator[str]:
        """Yield the ids of the lanes that wait for one of the owner's bottlenecks."""
        for waiters in self._waiters.get(owner, {}).values():
            yield from waiters

    def next_page(
        self,
        bottleneck: Bottleneck,
        placement: Placement,
        use: fairness.Use,
        *,
        skip: Container[str],
        known_from_pass: int,
        at_least: int,
        at_most: int,
    ) -> list[str]:
        """Return the next lanes, in their turn, that could use the bottleneck's room or reserve it.

        The page has a few more than would fill the room, because some may be blocked elsewhere.
        """
        opening = _opening(bottleneck, placement)
        if opening is None:
            return []
        waiters, queue = (
            self._waiters[bottleneck.owner][bottleneck.name],
            FairQueue(use, placement.now),
        )
        for need, lane, claimant in waiters.values():
            is_new = lane.examined_in < known_from_pass and lane.id not in skip
            if is_new and opening.is_of_use_to(need, claimant):
                cost = fairness.backfill_cost(lane.weight, lane.shortest)
                queue.push(claimant, lane.id, cost=cost if opening.is_reserved else 0)
        page, room = [], opening.room
        for ticket in queue:
            need, lane, _ = waiters[ticket.lane]
            page.append(lane.id)
            queue.charge(ticket.payer, lane.weight)
            room -= need
            if len(page) >= at_most or (room < 0 and len(page) >= at_least):
                break
        return page

    def _remove(self, lane_id: str) -> None:
        if (old := self.lanes.pop(lane_id, None)) is None:
            return
        self.prioritized.pop(lane_id, None)
        for (owner, name), _ in old.needs:
            by_name = self._waiters[owner]
            del by_name[name][lane_id]
            if not by_name[name]:
                del by_name[name]
            if not by_name:
                del self._waiters[owner]


class _Opening(NamedTuple):
    """The room in a bottleneck, and whether a lane with some need could start in it or reserve it.

    `is_of_use_to` may say yes too often, but must never wrongly say no.
    """

    room: float
    is_of_use_to: Callable[[float, Claimant], bool] = lambda _need, _job: True
    is_reserved: bool = False


_UNLIMITED = _Opening(math.inf)


def _opening(bottleneck: Bottleneck, placement: Placement) -> _Opening | None:
    """Return the bottleneck's room, or None if no lane that waits for it need be examined."""
    (level, owner_name), name = bottleneck
    if level == "platform":
        if (capacity := placement.capacities.get(owner_name)) is None:
            return _UNLIMITED
        if capacity.platform.why_closed(placement.now):
            return None
        for gate in capacity.all_gates if name.startswith((CLOSED_GATE, FULL_GATE)) else ():
            if name in (CLOSED_GATE + gate.name, FULL_GATE + gate.name):
                if gate.obstacle(placement.now):
                    # Lanes that were told of a backlog are examined, to be told of the refusal.
                    return _UNLIMITED if name.startswith(FULL_GATE) else None
                return _Opening(room) if (room := capacity.window_left(gate)) > 0 else None
    elif level != "sweep":
        checker = placement.quota_checker
        for limit in checker.limits(Scope(level), owner_name):
            if limit.measure is Measure.BUDGET and quota_bottleneck(limit) == bottleneck:
                return _budget_opening(float(checker.room(limit)))
    pools = (pool for pool in placement.pools(level, owner_name) if pool.key == bottleneck)
    return _pool_opening(pool, placement) if (pool := next(pools, None)) else _UNLIMITED


def _budget_opening(left: float) -> _Opening | None:
    return _Opening(left, lambda need, _: need <= left) if left > 0 else None


def _pool_opening(pool: Pool, placement: Placement) -> _Opening | None:
    reservations, free = placement.reservations, pool.free()
    is_reserved = pool.key in reservations.current
    if is_reserved and free <= 0:
        return None

    def is_of_use_to(need: float, job: Claimant) -> bool:
        if need <= free and not reservations.in_the_way(pool, need, job):
            return True
        if is_reserved or not reservations.may_reserve(pool, job):
            return False
        within = patience(job.since, placement.now)
        return need <= reservations.timeline(pool).most_ever_free(within)

    return _Opening(free, is_of_use_to, is_reserved)
