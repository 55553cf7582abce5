"""Works out what a placing pass has to look at.

Most changes are announced by a row in `queue_changes`. What changes with time or with a platform's
health is found by comparing digests with those of the last pass. As a guard against a change that
nobody announced, such as a hand edit, a routine review also goes slowly round all the lanes.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from pcm.domain.placement.consumption import Owner, owners_of
from pcm.domain.placement.fairness import FairQueue, Use
from pcm.domain.placement.lanes import Agenda
from pcm.domain.placement.waiting_list import WaitingList
from pcm.domain.platforms.gates import Gate
from pcm.domain.platforms.state import PlatformRecord
from pcm.store import gates, lanes, platforms, queue, queue_changes, scheduler
from pcm.store.database import Transaction
from pcm.store.scheduler import SchedulerState, Situation

_REVIEW_INTERVAL = timedelta(seconds=15)
_LANES_PER_REVIEW = 10
# A lane's stored reason is as old as the last look at it. In a queue of so few lanes, all reasons
# are kept up to date. In a longer one, so many are renewed when a platform closes.
_LANES_GIVEN_NEW_REASONS = 20


@dataclass
class News:
    """What has changed since the last pass."""

    now: datetime
    situation: Situation
    stored_platforms: Mapping[str, PlatformRecord]
    gates: Sequence[Gate]
    state: SchedulerState
    """The scheduler's state as it will be after this pass."""
    agenda: Agenda = field(default_factory=Agenda)
    change_ids: list[int] = field(default_factory=list)
    """The rows of `queue_changes` that have been taken."""
    has_more: bool = False
    new_rules: set[Owner] = field(default_factory=set)
    all_rules: bool = False
    closed: list[Owner] = field(default_factory=list)
    """The platforms that have stopped taking jobs, or now do so for another reason."""

    def lanes_under_new_rules(self, waiting: WaitingList, use: Use) -> list[str]:
        """Return the known lanes that changed rules may concern, in their turn."""
        if not (self.all_rules or self.new_rules):
            return []
        order = FairQueue(use, self.now)
        for lane in waiting.lanes.values():
            if self.all_rules or not self.new_rules.isdisjoint(owners_of(lane.user, lane.org)):
                order.push(lane.claimant(), lane.id)
        found = []
        for ticket in order:
            order.charge(ticket.payer, waiting.lanes[ticket.lane].weight)
            found.append(ticket.lane)
        return found

    def lanes_with_old_reasons(self, waiting: WaitingList) -> Iterable[str]:
        """Yield some lanes that may be unable to start, but whose stored reason is out of date."""
        is_short = len(waiting.lanes) <= _LANES_GIVEN_NEW_REASONS
        just_freed = (k for k, number in self.agenda.freed.items() if number == self.state.passes)
        for owner in just_freed if is_short else self.closed:
            yield from islice(waiting.waiting_on(owner), _LANES_GIVEN_NEW_REASONS)


def has_work(tx: Transaction) -> bool:
    """Return whether a pass would have anything to look at."""
    situation = scheduler.situation(tx)
    if situation.has_changes or situation.has_due_lanes or situation.first_lane == queue.NO_LANE:
        return True
    if situation.first_lane is None:
        return False
    if (state := situation.state) is None or _is_review_due(state, tx.now):
        return True
    stored = platforms.every(tx)
    digests = _platform_digests(stored, gates.every(tx), tx.now)
    return (_rules_digest(situation, stored, tx.now), digests) != (state.rules, state.platforms)


def read_news(tx: Transaction, max_lanes: int, *, with_review: bool) -> News:
    """Return the changes, with about `max_lanes` changed lanes at most."""
    rows, has_more = queue_changes.next_rows(tx)
    stored, all_gates = platforms.every(tx), gates.every(tx)
    situation = scheduler.situation(tx)
    old = situation.state or SchedulerState(0, "", {}, "", tx.now)
    state = old._replace(
        passes=old.passes + 1,
        rules=_rules_digest(situation, stored, tx.now),
        platforms=_platform_digests(stored, all_gates, tx.now),
    )
    news = News(tx.now, situation, stored, all_gates, state, has_more=has_more)
    news.all_rules = state.rules != old.rules
    for name, digests in state.platforms.items():
        if digests != (before := old.platforms.get(name, ("", ""))):
            news.agenda.add_freed([Owner("platform", name)], state.passes)
            if digests[0] != before[0] and stored[name].why_closed(tx.now):
                news.closed.append(Owner("platform", name))

    for change_id, change in rows:
        if change.lanes and len(news.agenda.lanes) >= max_lanes:
            news.has_more = True
            continue
        news.change_ids.append(change_id)
        news.agenda.lanes += change.lanes
        news.agenda.add_freed(change.freed, change.known_from_pass or state.passes)
        news.new_rules.update(change.new_rules)
        news.all_rules |= change.all_rules
    if situation.has_due_lanes:
        due = lanes.due(tx, max_lanes)
        news.agenda.lanes += due
        news.has_more |= len(due) == max_lanes
    if with_review and situation.first_lane is not None and _is_review_due(old, tx.now):
        reviewed = queue.lanes_after(tx, old.reviewed_to, _LANES_PER_REVIEW)
        news.agenda.lanes += reviewed
        last = reviewed[-1] if len(reviewed) == _LANES_PER_REVIEW else ""
        news.state = state._replace(reviewed_to=last, reviewed_at=tx.now)
    return news


def _is_review_due(state: SchedulerState, now: datetime) -> bool:
    return abs(now - state.reviewed_at) >= _REVIEW_INTERVAL


def _rules_digest(situation: Situation, stored: Mapping[str, PlatformRecord], now: datetime) -> str:
    facts = [
        (
            (name, each.retired, each.removed(now), each.max_cards, each.capacity),
            each.closed_to_users,
            # Until its first sync, a platform's objection says what is in the way.
            each.synced_at is None and (each.health, each.last_sync and each.last_sync.error),
        )
        for name, each in stored.items()
    ]
    return _digest((situation.catalogue_revision, facts))


def _platform_digests(
    stored: Mapping[str, PlatformRecord], all_gates: Sequence[Gate], now: datetime
) -> dict[str, tuple[str, str]]:
    closed_gates: dict[str, list[str]] = {}
    for gate in all_gates:
        if gate.obstacle(now):
            closed_gates.setdefault(gate.platform, []).append(gate.name)
    return {
        name: (_digest(each.why_closed(now)), _digest((each.max_active, closed_gates.get(name))))
        for name, each in stored.items()
    }


def _digest(facts: object) -> str:
    return hashlib.blake2s(ascii(facts).encode(), digest_size=8).hexdigest()
