"""Estimates a waiting job's place among those that compete with it.

The queue may have 100,000 jobs, so this works from each payer's totals and treats a payer's jobs
as all of one size.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pcm.domain.placement.fairness import ACTIVE_ATTEMPT_SECONDS, Claimant, Payer, Use, add_use


class Rivals(NamedTuple):
    """Some waiting jobs of one payer, in sum."""

    payer: Payer
    prioritized: bool
    first_seq: int
    jobs: int
    weight: float
    runtime: float
    """The sum of their `max_runtime`, in seconds."""
    going_ahead: int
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
                each.going_ahead + other.going_ahead,
                each.has_unlimited or other.has_unlimited,
            )
        sums[key] = each
    return list(sums.values())


def jobs_ahead(
    job: Claimant, own: Sequence[Rivals], others: Sequence[Rivals], use: Use, *, goes_ahead: bool
) -> list[Rivals]:
    """Return the jobs that get their turn before this one, roughly in order.

    `own` has the payer's own jobs that come first, and `others` all competing jobs of other payers.
    """
    prioritized = [each for each in others if each.prioritized]
    if job.prioritized:
        return [*(each for each in prioritized if each.first_seq < job.seq), *own]
    rest = [each for each in others if not each.prioritized]
    turns = {each.payer: 0 for each in rest}
    if not goes_ahead and rest:
        # The prioritized jobs will have been charged to their payers by then.
        charged: Counter[Payer | str] = Counter()
        for each in prioritized:
            add_use(charged, each.payer, round(each.weight * ACTIVE_ATTEMPT_SECONDS))
        turns.update(_fair_turns(job, own, rest, lambda who: use(who) + charged[who]))
    counted = ((each, max(turns[each.payer], each.going_ahead)) for each in rest)
    return [*prioritized, *(each.part(count) for each, count in counted if count), *own]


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
