"""Makes, keeps up and ends the reservation of a job that must wait.

A job is given a reservation in the pool that blocks it, if no other job has that pool's. When the
limits of several owners block it, the narrowest comes first: the user, then the organisation, then
the platform. So a job that waits for its user's quota keeps nothing from other users.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from pcm.domain.placement.candidates import Option
from pcm.domain.placement.consumption import Bottleneck
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fairness import Claimant
from pcm.domain.placement.pools import Pool
from pcm.domain.placement.reservations import Reservation, claims_for

_WIDTH = {"user": 0, "org": 1, "platform": 2}

_Needs = tuple[tuple[Pool, int], ...]


class _Proposal(NamedTuple):
    bottleneck: Bottleneck
    needs: _Needs
    """What the reservation would keep."""
    wider_needs: _Needs
    """What the job is blocked on besides, if it cannot have a reservation there yet."""


def reserve(placement: Placement, options: Sequence[Option], job: Claimant, lane: str) -> None:
    """Give a job that none of these options can take now the earliest reservation it may have.

    A reservation lasts until its start. Before then it is only ever moved to an earlier time, or
    widened once the limits that it was made for have room.
    """
    reservations = placement.reservations
    old = reservations.of_job(job.job_id)
    best = _earliest(placement, (_propose(placement, each, job, old) for each in options), job)
    if (
        old
        and old.starts_at > placement.now
        and (best is None or best[0] >= old.starts_at)
        and _is_still_needed(placement, options, old)
    ):
        return
    if best is None:
        reservations.drop(job.job_id)
        return
    start, proposal = best
    claims = claims_for(proposal.needs)
    promised_before = old.promised_at if old and old.claims == claims else None
    new = Reservation(
        bottleneck=proposal.bottleneck,
        claims=claims,
        job_id=job.job_id,
        seq=job.seq,
        lane=lane,
        user=job.payer.user,
        priority=job.priority,
        prioritized=job.prioritized,
        waiting_since=job.since,
        starts_at=start,
        ends_at=start + reservations.run_time(job),
        promised_at=None if proposal.wider_needs else min(start, promised_before or start),
    )
    reservations.put(new)


def _earliest(
    placement: Placement, proposals: Iterable[_Proposal | None], job: Claimant
) -> tuple[datetime, _Proposal] | None:
    """Return the proposal that starts first, with its start, or None if none would ever start."""
    start_of = partial(placement.reservations.earliest_start, job=job)
    possible = [
        (start, each)
        for each in dict.fromkeys(filter(None, proposals))
        if (start := start_of(each.needs)) and (not each.wider_needs or start_of(each.wider_needs))
    ]
    return min(possible, key=lambda pair: pair[0], default=None)


def _propose(
    placement: Placement, option: Option, job: Claimant, old: Reservation | None
) -> _Proposal | None:
    """Return the reservation that the job could have for one option, or None."""
    reservations, needs = placement.reservations, tuple(placement.needs(option))
    blocking = [
        pool
        for pool, need in needs
        if need > pool.free() or reservations.in_the_way(pool, need, job)
    ]
    if not blocking:
        return None
    narrowest = [pool for pool in blocking if pool.key.owner == blocking[0].key.owner]
    bottleneck = next((x.key for x in narrowest if reservations.may_reserve(x, job)), None)
    own = old.bottleneck if old and any(x.key == old.bottleneck for x, _ in needs) else None
    if own and (bottleneck is None or _width(bottleneck) <= _width(own)):
        bottleneck = own
    if bottleneck is None or placement.budget_obstacle(option) or placement.closure(option):
        return None
    kept = tuple(each for each in needs if _width(each[0].key) <= _width(bottleneck))
    waits_for_wider = _width(blocking[0].key) > _width(bottleneck)
    return _Proposal(bottleneck, kept, needs[len(kept) :] if waits_for_wider else ())


def _is_still_needed(placement: Placement, options: Sequence[Option], old: Reservation) -> bool:
    """Return whether the job could still use the reservation, and its pools are still in the way.

    A platform that is closed for the moment does not end it, since it may open again in time.
    """
    for option in options:
        needs = {pool.key: (pool, need) for pool, need in placement.needs(option)}
        kept = {
            key: need for key, (_, need) in needs.items() if _width(key) <= _width(old.bottleneck)
        }
        if kept == dict(old.claims) and not placement.budget_obstacle(option):
            return any(needs[key][1] > needs[key][0].free() for key in kept)
    return False


def _width(pool: Bottleneck) -> int:
    return _WIDTH[pool.owner.level]
