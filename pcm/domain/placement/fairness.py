"""The order in which waiting jobs are considered.

Organisations take turns by least recent use, and so do the users within one. Priority, and then
arrival, orders one user's jobs. A user who names no organisation ranks beside the organisations.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

HALF_LIFE = timedelta(days=7)
# Even a job that ends at once has had a turn.
LEAST_USE = timedelta(seconds=1)
MEMORY = HALF_LIFE * 4
# A live attempt counts as this much use, so that turns alternate before anything has ended.
_LIVE_SECONDS = 3600


class Payer(NamedTuple):
    org: str | None
    user: str

    @property
    def group(self) -> str:
        return f"org {self.org}" if self.org else f"user {self.user}"


class Ticket(NamedTuple):
    """A waiting job. Tickets sort in the order in which one user's jobs are served."""

    urgency: int
    seq: int
    job_id: str
    shape: str
    payer: Payer


def weight(cards: int, nodes: int) -> int:
    """An attempt's size: its cards, or its nodes if it has no cards."""
    return cards or nodes


def recent_use(
    days: Iterable[tuple[Payer, date, float]], live: Iterable[tuple[Payer, int]], today: date
) -> dict[Payer, float]:
    """From each day's weighted seconds, and the weights of live attempts."""
    use: dict[Payer, float] = {}
    for payer, day, seconds in days:
        use[payer] = use.get(payer, 0) + seconds * 0.5 ** ((today - day) / HALF_LIFE)
    for payer, size in live:
        use[payer] = use.get(payer, 0) + size * _LIVE_SECONDS
    return use


class FairQueue:
    """Yields tickets in turn. Between two, the caller may `charge` and `push` for that payer."""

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
        self._add_use(payer, size * _LIVE_SECONDS)

    def __iter__(self) -> Iterator[Ticket]:
        users: dict[str, list[tuple[int, int, Payer]]] = {}
        for payer in self._tickets:
            heapq.heappush(users.setdefault(payer.group, []), self._rank(payer))
        groups = sorted((self._use[group], line[0][1], group) for group, line in users.items())
        while groups:
            group = heapq.heappop(groups)[2]
            payer = heapq.heappop(users[group])[2]
            yield heapq.heappop(self._tickets[payer])
            if self._tickets[payer]:
                heapq.heappush(users[group], self._rank(payer))
            if users[group]:
                heapq.heappush(groups, (self._use[group], users[group][0][1], group))

    def _rank(self, payer: Payer) -> tuple[int, int, Payer]:
        return self._use[payer], self._tickets[payer][0].seq, payer

    def _add_use(self, payer: Payer, seconds: int) -> None:
        self._use[payer] += seconds
        self._use[payer.group] += seconds
