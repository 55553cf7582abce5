"""The order in which waiting jobs are considered.

1. Jobs that an operator has prioritized, in order of arrival.
2. Jobs that have a reservation.
3. Jobs that have aged, the longest-waiting first.
4. The rest, by fair share. The organisation with the least recent use goes first, and within it
   the user with the least. One user's jobs are ordered by priority, and then by arrival. A user
   who has no organisation competes with the organisations, as if they were one.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

HALF_LIFE = timedelta(days=7)
"""The time after which past use counts half as much."""
MIN_RUN_TIME = timedelta(seconds=1)
"""The least run time that an attempt is counted for, so that a very short job uses a turn."""
USE_WINDOW = HALF_LIFE * 4
"""How far back use is counted."""
ACTIVE_ATTEMPT_SECONDS = 3600
"""The use that an active attempt counts as, so that payers take turns before any has ended."""
AGEING = timedelta(days=1)
"""The wait after which a job goes ahead of fair share."""
# Without this, all of a large sweep would age together and shut out everyone who came later.
_AGE_SPENT_PER_START = timedelta(hours=1)


class Payer(NamedTuple):
    """The user of a job, and the organisation that pays for it, if any."""

    org: str | None
    user: str

    @property
    def group(self) -> str:
        """The name under which the payer competes: the organisation's, or else the user's."""
        return f"org {self.org}" if self.org else f"user {self.user}"


Use = Callable[[Payer | str], float]
"""Gives the recent use of a payer or of a `Payer.group`, in seconds multiplied by `weight`."""


class Claimant(NamedTuple):
    """The facts about a waiting job that decide its turn, and what room it may take."""

    job_id: str
    seq: int
    """The job's number in order of arrival."""
    payer: Payer
    priority: int
    prioritized: bool
    since: datetime
    """When the job began to age."""
    max_runtime: timedelta | None

    def has_aged(self, now: datetime) -> bool:
        return now - self.since >= AGEING


class Ticket(NamedTuple):
    """A turn in the fair queue. Tickets sort in the order in which one user's jobs are served."""

    negated_priority: int
    """The job's priority, negated so that the highest sorts first."""
    cost: float
    """For backfill, the use that the job may add. It competes as if it had already used that."""
    seq: int
    job_id: str
    lane: str
    payer: Payer


def weight(cards: int, nodes: int) -> int:
    """Return an attempt's size for fair share: its cards, or its nodes if it has no cards."""
    return cards or nodes


def backfill_cost(size: int, max_runtime: timedelta | None) -> float:
    """Return the `Ticket.cost` of a job. `size` is its `weight`."""
    return size * (max_runtime or AGEING).total_seconds()


def since_after_start(since: datetime, now: datetime) -> datetime:
    """Return from when the rest of a lane ages, after the start of its oldest job."""
    return min(since + _AGE_SPENT_PER_START, now)


def recent_use(
    days: Iterable[tuple[Payer, date, float]], live: Iterable[tuple[Payer, int]], today: date
) -> Counter[Payer | str]:
    """Return the recent use of each payer and each group, in seconds multiplied by `weight`.

    `days` gives the use of ended attempts for each day, which counts less as it gets older. `live`
    gives the weights of active attempts.
    """
    use: Counter[Payer | str] = Counter()
    for payer, day, seconds in days:
        add_use(use, payer, round(seconds * decay(day, today)))
    for payer, size in live:
        add_use(use, payer, size * ACTIVE_ATTEMPT_SECONDS)
    return use


def decay(day: date, today: date) -> float:
    """Return how much one second of use on that day counts today."""
    return float(0.5 ** ((today - day) / HALF_LIFE))


def add_use(use: Counter[Payer | str], payer: Payer, seconds: int) -> None:
    use[payer] += seconds
    use[payer.group] += seconds


class FairQueue:
    """Yields tickets in the order that the module's docstring gives.

    After receiving a ticket, the caller may call `charge` and `push` for that ticket's payer, and
    the order of the remaining tickets takes those calls into account. `use` is not called unless
    several payers compete, because it may cost a query.
    """

    def __init__(self, use: Use, now: datetime) -> None:
        self._past_use, self._now = use, now
        self._charged: Counter[Payer | str] = Counter()
        self._ahead: list[tuple[int, datetime | int, int, Ticket]] = []
        self._tickets: dict[Payer, list[Ticket]] = {}

    def push(self, job: Claimant, lane: str, *, cost: float = 0, reserved: bool = False) -> None:
        """Give a job a turn. One with a `cost` is backfill, which does not go ahead by its age."""
        ticket = Ticket(-job.priority, cost, job.seq, job.job_id, lane, job.payer)
        if job.prioritized or reserved:
            heapq.heappush(self._ahead, (0 if job.prioritized else 1, 0, job.seq, ticket))
        elif not cost and job.has_aged(self._now):
            heapq.heappush(self._ahead, (2, job.since, job.seq, ticket))
        else:
            heapq.heappush(self._tickets.setdefault(job.payer, []), ticket)

    def charge(self, payer: Payer, size: int) -> None:
        """Count a new attempt against the payer. `size` is the attempt's `weight`."""
        add_use(self._charged, payer, size * ACTIVE_ATTEMPT_SECONDS)

    def use(self, who: Payer | str) -> float:
        """Return a payer's or a group's recent use, with what has been charged since."""
        return self._past_use(who) + self._charged[who]

    def promised(self) -> Iterator[Ticket]:
        """Yield only the tickets of prioritized jobs and of jobs with a reservation."""
        while self._ahead and self._ahead[0][0] <= 1:
            yield heapq.heappop(self._ahead)[-1]

    def __iter__(self) -> Iterator[Ticket]:
        yield from self._going_ahead()
        payers = [payer for payer, tickets in self._tickets.items() if tickets]
        use = self.use if len(payers) > 1 else self._charged.__getitem__

        def member_key(payer: Payer) -> tuple[float, int, float, Payer]:
            ticket = self._tickets[payer][0]
            return use(payer) + ticket.cost, ticket.seq, ticket.cost, payer

        def group_key(group: str) -> tuple[float, int, str]:
            _, seq, cost, _ = members[group][0]
            return use(group) + cost, seq, group

        members: dict[str, list[tuple[float, int, float, Payer]]] = {}
        for payer in payers:
            heapq.heappush(members.setdefault(payer.group, []), member_key(payer))
        groups = sorted(map(group_key, members))
        while groups:
            group = heapq.heappop(groups)[-1]
            payer = heapq.heappop(members[group])[-1]
            yield heapq.heappop(self._tickets[payer])
            yield from self._going_ahead()
            if self._tickets[payer]:
                heapq.heappush(members[group], member_key(payer))
            if members[group]:
                heapq.heappush(groups, group_key(group))

    def _going_ahead(self) -> Iterator[Ticket]:
        while self._ahead:
            yield heapq.heappop(self._ahead)[-1]
