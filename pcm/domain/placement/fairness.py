"""Fair share: the order in which waiting jobs are considered.

The organisation with the least recent use goes first, and within it the user with the least. One
user's jobs are ordered by priority, and then by arrival. A user who has no organisation competes
with the organisations, as if they were one.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

HALF_LIFE = timedelta(days=7)
"""The time after which past use counts half as much."""
MIN_RUN_TIME = timedelta(seconds=1)
"""The least run time that an attempt is counted for, so that a very short job uses a turn."""
USE_WINDOW = HALF_LIFE * 4
"""How far back use is counted."""
# An active attempt counts as this many seconds of use, so that payers take turns even before any of
# their attempts has ended.
_ACTIVE_ATTEMPT_SECONDS = 3600


class Payer(NamedTuple):
    """The user of a job, and the organisation that pays for it, if any."""

    org: str | None
    user: str

    @property
    def group(self) -> str:
        """The name under which the payer competes: the organisation's, or else the user's."""
        return f"org {self.org}" if self.org else f"user {self.user}"


class Ticket(NamedTuple):
    """A waiting job. Tickets sort in the order in which one user's jobs are served."""

    negated_priority: int
    """The job's priority, negated so that the highest sorts first."""
    seq: int
    """The job's number in order of arrival."""
    job_id: str
    shape: str
    payer: Payer


def weight(cards: int, nodes: int) -> int:
    """Return an attempt's size for fair share: its cards, or its nodes if it has no cards."""
    return cards or nodes


def recent_use(
    days: Iterable[tuple[Payer, date, float]], live: Iterable[tuple[Payer, int]], today: date
) -> dict[Payer, float]:
    """Return each payer's recent use, in seconds multiplied by `weight`.

    `days` gives the use of ended attempts for each day, which counts less as it gets older. `live`
    gives the weights of active attempts.
    """
    use: dict[Payer, float] = {}
    for payer, day, seconds in days:
        use[payer] = use.get(payer, 0) + seconds * 0.5 ** ((today - day) / HALF_LIFE)
    for payer, size in live:
        use[payer] = use.get(payer, 0) + size * _ACTIVE_ATTEMPT_SECONDS
    return use


class FairQueue:
    """Yields tickets in fair-share order.

    After receiving a ticket, the caller may call `charge` and `push` for that ticket's payer, and
    the order of the remaining tickets takes those calls into account.
    """

    def __init__(self, tickets: Iterable[Ticket], use: dict[Payer, float]) -> None:
        self._use: Counter[Payer | str] = Counter()
        for payer, seconds in use.items():
            self._add_use(payer, round(seconds))
        self._tickets: dict[Payer, list[Ticket]] = {}
        for ticket in tickets:
            self.push(ticket)

    def push(self, ticket: Ticket) -> None:
        heapq.heappush(self._tickets.setdefault(ticket.payer, []), ticket)

    def charge(self, payer: Payer, size: int) -> None:
        """Count a new attempt against the payer. `size` is the attempt's `weight`."""
        self._add_use(payer, size * _ACTIVE_ATTEMPT_SECONDS)

    def __iter__(self) -> Iterator[Ticket]:
        users: dict[str, list[tuple[int, int, Payer]]] = {}
        for payer in self._tickets:
            heapq.heappush(users.setdefault(payer.group, []), self._sort_key(payer))
        groups = sorted(
            (self._use[group], members[0][1], group) for group, members in users.items()
        )
        while groups:
            group = heapq.heappop(groups)[2]
            payer = heapq.heappop(users[group])[2]
            yield heapq.heappop(self._tickets[payer])
            if self._tickets[payer]:
                heapq.heappush(users[group], self._sort_key(payer))
            if users[group]:
                heapq.heappush(groups, (self._use[group], users[group][0][1], group))

    def _sort_key(self, payer: Payer) -> tuple[int, int, Payer]:
        """Order payers by use, and then by the arrival of their next job."""
        return self._use[payer], self._tickets[payer][0].seq, payer

    def _add_use(self, payer: Payer, seconds: int) -> None:
        self._use[payer] += seconds
        self._use[payer.group] += seconds
