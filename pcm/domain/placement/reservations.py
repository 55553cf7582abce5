"""Reservations keep room in pools for a waiting job, so that smaller jobs cannot starve it.

A reservation has a *start*: the earliest time at which its job fits, if the attempts that are in
the way all run to their `max_runtime`. Until then another job may use the room, as *backfill*, if
it will have ended by the start or takes only what the reserved job will not need.

An attempt with no `max_runtime` has no known end. A waiting job counts on such attempts only if it
could never fit otherwise, and then expects each to end within its *patience*. An attempt that has
run for longer than that may be a notebook or a service that never ends, and nothing is kept idle
on its account. Patience grows with the wait, so it comes to exceed the length of every attempt
that does end.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pcm.domain.placement.consumption import Bottleneck, Consumption, Occupant, Owner, owners_of
from pcm.domain.placement.fairness import AGEING, Claimant
from pcm.domain.placement.pools import Pool

MIN_PATIENCE = timedelta(hours=1)
_PATIENCE_PER_WAIT = 0.25
_SHORTEST_RECHECK = timedelta(seconds=10)
_QUARTER_HOUR = timedelta(minutes=15)
_MIDNIGHT = datetime(2000, 1, 1, tzinfo=UTC)


class Claim(NamedTuple):
    """The part of one pool that a reservation keeps."""

    pool: Bottleneck
    amount: int


@dataclass(frozen=True, kw_only=True)
class Reservation:
    bottleneck: Bottleneck
    """The pool that the job waits for. Each pool is the bottleneck of one reservation at most."""
    claims: tuple[Claim, ...]
    """What the job needs of the pools of the bottleneck's owner, and of every narrower owner."""
    job_id: str
    seq: int
    lane: str
    user: str
    priority: int
    prioritized: bool
    waiting_since: datetime
    starts_at: datetime
    ends_at: datetime
    promised_at: datetime | None
    """The earliest start that it has had. It is None while the job waits for a wider limit."""

    @property
    def owners(self) -> set[Owner]:
        return {claim.pool.owner for claim in self.claims}

    def recheck_at(self, now: datetime) -> datetime:
        """Return when to look at it again if nothing changes.

        That is at its start. Once that has passed, it is at each quarter of an hour, so that one
        pass serves all such reservations, or sooner if the time that it has kept is running out.
        """
        next_quarter = now + _QUARTER_HOUR - (now - _MIDNIGHT) % _QUARTER_HOUR
        halfway = self.starts_at + (self.ends_at - self.starts_at) / 2
        due = self.starts_at if self.starts_at > now else min(next_quarter, halfway)
        return max(due, now + _SHORTEST_RECHECK)

    def comes_before(self, other: "Reservation") -> bool:
        """Return whether this keeps its turn, if it slips until it overlaps the other's."""
        if self.promised_at is None or other.promised_at is None:
            return self.promised_at is not None
        return (self.promised_at, self.job_id) < (other.promised_at, other.job_id)

    def gives_way_to(self, job: Claimant) -> bool:
        """Return whether the job may take the reserved room, and the reservation with it.

        An operator's choice comes before anyone's, and users order their own jobs under their own
        quotas.
        """
        if job.prioritized or self.prioritized:
            return job.prioritized and (not self.prioritized or job.seq < self.seq)
        is_own = self.bottleneck.owner == ("user", job.payer.user)
        return is_own and job.priority > self.priority


def claims_for(needs: Iterable[tuple[Pool, int]]) -> tuple[Claim, ...]:
    return tuple(Claim(pool.key, amount) for pool, amount in needs)


def patience(waiting_since: datetime, now: datetime) -> timedelta:
    """Return how long a job that has waited since then expects an attempt with no limit to run."""
    return max(MIN_PATIENCE, (now - waiting_since) * _PATIENCE_PER_WAIT)


class Timeline:
    """How much of one pool is free from now on, as its attempts end and reserved jobs start."""

    def __init__(self, pool: Pool, occupants: Iterable[Occupant], now: datetime) -> None:
        self.pool, self._now = pool, now
        self._free = pool.size
        self._ends: list[tuple[datetime, int]] = []
        self._unlimited: list[tuple[datetime, int]] = []
        """The start and the amount of each attempt that has no limit."""
        self._free_at: dict[datetime, int] = {}
        for occupant in occupants:
            self.add(occupant)

    def add(self, occupant: Occupant) -> None:
        if not (amount := self.pool.need(occupant.consumption)):
            return
        self._free -= amount
        started_at = min(occupant.started_at or self._now, self._now)
        end = occupant.max_runtime and max(started_at + occupant.max_runtime, self._now)
        if end:
            self._ends.append((end, amount))
        else:
            self._unlimited.append((started_at, amount))
        for moment in self._free_at:
            if not end or end > moment:
                self._free_at[moment] -= amount

    def surely_free_at(self, moment: datetime) -> int:
        """Return how much no attempt will be using then, if those with no limit are still there."""
        if moment not in self._free_at:
            ended = sum(amount for end, amount in self._ends if end <= moment)
            self._free_at[moment] = self._free + ended
        return self._free_at[moment]

    def releases(self, within: timedelta | None) -> list[tuple[datetime, int]]:
        """Return when each amount comes free, in order, starting with what is free now.

        Attempts with no limit are expected to run for `within`. With None they never end.
        """
        expected = [(start + within, amount) for start, amount in self._unlimited if within]
        ends = self._ends + [(end, amount) for end, amount in expected if end > self._now]
        return [(self._now, self._free), *sorted(ends)]

    def most_ever_free(self, within: timedelta) -> int:
        """Return the pool's size, less the attempts with no limit that have outlasted `within`."""
        long_ago = self._now - within
        return self.pool.size - sum(size for start, size in self._unlimited if start <= long_ago)


class Reservations:
    """The reservations that one placing pass knows of, and the changes that it makes to them.

    `occupants` returns the stored live attempts of an owner. It is called only for owners whose
    pools have a reservation or may get one.
    """

    def __init__(
        self, now: datetime, occupants: Callable[[Owner], Sequence[Occupant]] = lambda _: ()
    ) -> None:
        self._now = now
        self._load_occupants = occupants
        self.stored: dict[Bottleneck, Reservation] = {}
        self.current: dict[Bottleneck, Reservation] = {}
        self.displaced: list[Reservation] = []
        """The reservations that have had to give way to another job's."""
        self._claims: dict[Bottleneck, dict[Bottleneck, tuple[Reservation, int]]] = {}
        self._by_job: dict[str, Reservation] = {}
        self._occupants: dict[Owner, Sequence[Occupant]] = {}
        self._admitted: dict[Owner, list[Occupant]] = {}
        self._timelines: dict[Owner, dict[str, Timeline]] = {}

    def load(self, stored: Iterable[Reservation]) -> None:
        """Add stored reservations, except those that this pass has already met."""
        for reservation in stored:
            if reservation.bottleneck not in self.stored:
                self.stored[reservation.bottleneck] = reservation
                self.put(reservation)

    def of_job(self, job_id: str) -> Reservation | None:
        return self._by_job.get(job_id)

    def put(self, reservation: Reservation) -> None:
        """Add a reservation, in place of its job's earlier one and its bottleneck's."""
        self.drop(reservation.job_id)
        if other := self.current.get(reservation.bottleneck):
            self.drop(other.job_id)
            self.displaced.append(other)
        self.current[reservation.bottleneck] = self._by_job[reservation.job_id] = reservation
        for pool, amount in reservation.claims:
            self._claims.setdefault(pool, {})[reservation.bottleneck] = (reservation, amount)

    def drop(self, job_id: str) -> None:
        if reservation := self._by_job.pop(job_id, None):
            del self.current[reservation.bottleneck]
            for claim in reservation.claims:
                del self._claims[claim.pool][reservation.bottleneck]

    def admit(self, consumption: Consumption, max_runtime: timedelta | None) -> None:
        """Count an attempt that the pass has just placed."""
        occupant, use = Occupant(consumption, None, max_runtime), consumption.use
        for owner in owners_of(use.user, use.org, use.platform):
            self._admitted.setdefault(owner, []).append(occupant)
            for timeline in self._timelines.get(owner, {}).values():
                timeline.add(occupant)

    def timeline(self, pool: Pool) -> Timeline:
        owner, name = pool.key
        timelines = self._timelines.setdefault(owner, {})
        if name not in timelines:
            if owner not in self._occupants:
                self._occupants[owner] = self._load_occupants(owner)
            occupants = (*self._occupants[owner], *self._admitted.get(owner, ()))
            timelines[name] = Timeline(pool, occupants, self._now)
        return timelines[name]

    def claims_on(
        self, pool: Pool, job: Claimant, *, keeps_turn: bool = True
    ) -> list[tuple[Reservation, int]]:
        """Return the reservations in the pool that the job must respect, each with its amount.

        With `keeps_turn`, those that come after the job's own reservation there are left out.
        """
        if not (claims := self._claims.get(pool.key)):
            return []
        own = self.of_job(job.job_id)
        ahead = own if keeps_turn and own and own.bottleneck in claims else None
        return [
            (other, amount)
            for other, amount in claims.values()
            if other is not own
            and not other.gives_way_to(job)
            and not (ahead and ahead.comes_before(other))
        ]

    def in_the_way(self, pool: Pool, need: float, job: Claimant) -> Reservation | None:
        """Return a reservation that the job could delay by starting now, or None."""
        claims = self.claims_on(pool, job)
        for reservation, _ in claims:
            start = max(reservation.starts_at, self._now)
            runtime = job.max_runtime or self._horizon(reservation.waiting_since)
            if runtime > start - self._now:
                kept = _kept_at(reservation.starts_at, claims)
                if need > self.timeline(pool).surely_free_at(start) - kept:
                    return reservation
        return None

    def may_reserve(self, pool: Pool, job: Claimant) -> bool:
        """Return whether the job may have a reservation with this pool as its bottleneck.

        Where every job takes one place, fair share decides who gets the next, until a job has aged.
        """
        holder = self.current.get(pool.key)
        if holder and holder.job_id != job.job_id and not holder.gives_way_to(job):
            return False
        return not pool.counts_attempts or job.prioritized or job.has_aged(self._now)

    def earliest_start(
        self, needs: Sequence[tuple[Pool, int]], job: Claimant, *, surely: bool = False
    ) -> datetime | None:
        """Return the first time at which all these pools have room for the job's whole run.

        Return None if that would need the end of an attempt that has outlasted the job's patience
        or, with `surely`, the end of any attempt that has no limit.
        """
        start = self._earliest(needs, job, None)
        if start or surely:
            return start
        return self._earliest(needs, job, patience(job.since, self._now))

    def run_time(self, job: Claimant) -> timedelta:
        """Return for how long a reservation for the job keeps its room."""
        return job.max_runtime or self._horizon(job.since)

    def _horizon(self, waiting_since: datetime) -> timedelta:
        """Return how long before a reserved start its room is kept from jobs that have no limit."""
        return max(AGEING, self._now - waiting_since)

    def _earliest(
        self, needs: Sequence[tuple[Pool, int]], job: Claimant, within: timedelta | None
    ) -> datetime | None:
        own = self.of_job(job.job_id)
        # A reservation that is to be widened or moved elsewhere takes a new turn.
        keeps_turn = own is not None and own.claims == claims_for(needs)
        changes = []
        for index, (pool, _) in enumerate(needs):
            changes += [(at, index, size) for at, size in self.timeline(pool).releases(within)]
            for other, size in self.claims_on(pool, job, keeps_turn=keeps_turn):
                changes += [(other.starts_at, index, -size), (other.ends_at, index, size)]
        changes.sort()
        missing, run_time = [amount for _, amount in needs], self.run_time(job)
        start: datetime | None = None
        for position, (moment, index, size) in enumerate(changes):
            if start and moment >= start + run_time:
                break
            missing[index] -= size
            is_last_then = position + 1 == len(changes) or changes[position + 1][0] > moment
            if is_last_then and moment >= self._now:
                start = (start or moment) if max(missing) <= 0 else None
        return start


def _kept_at(moment: datetime, claims: Iterable[tuple[Reservation, int]]) -> int:
    return sum(amount for each, amount in claims if each.starts_at <= moment < each.ends_at)
