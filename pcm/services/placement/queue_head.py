"""Reads the first jobs that wait for a platform, in their turn, and finds why each waits.

There may be tens of thousands of lanes, so only each payer's first is read at the start. The jobs
are lined up, whatever got a turn is read in full, and that is repeated until nothing new gets one.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from pcm.domain.identity.policy import Action
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT, JobRecord
from pcm.domain.placement import shapes
from pcm.domain.placement.candidates import Candidates, Option
from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fairness import Claimant, Use
from pcm.domain.placement.fit import Request
from pcm.domain.placement.lanes import Lane
from pcm.domain.placement.line_up import Precedence, Turn, line_up
from pcm.domain.placement.queue_source import WaitingJob
from pcm.domain.reasons import Code, Reason
from pcm.services.placement.snapshot import Snapshot
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import jobs, lane_order, lanes, queue, queue_changes
from pcm.store.database import Transaction
from pcm.store.lane_order import RankedLane

# More rounds are needed only if many stored lanes are out of date. The list is then cut short.
_MOST_ROUNDS = 10
_MOST_CHANGED_LANES = 100
_IN_LINE = Reason(Code.IN_LINE, "there is room for it, if the jobs ahead of it leave that")


@dataclass(frozen=True, kw_only=True)
class Place:
    """One job in a platform's queue."""

    job: JobRecord
    precedence: Precedence
    reason: Reason
    """Why the job does not start on this platform now."""
    option: Option | None
    """How it would run there, or None if it no longer can."""
    reserved_start: datetime | None
    """The start of its reservation on this platform, if it has one."""


@dataclass(frozen=True)
class QueueHead:
    places: list[Place]
    waiting: int
    """How many jobs wait for the platform in all."""


def waiting_by_platform(context: Context) -> Counter[str]:
    """Return how many jobs wait for each platform. One that could use several counts for each."""
    context.require(Action.MONITOR)
    with context.db.read() as tx:
        counts = lane_order.jobs_by_owner(tx)
    return Counter({name: count for (level, name), count in counts.items() if level == "platform"})


def of_platform(context: Context, name: str, limit: int) -> QueueHead:
    """Return the first `limit` jobs that wait for a platform's room, or for it to open.

    A job that a quota or its sweep holds back does not compete for the platform, and is left out.
    """
    context.require(Action.MONITOR)
    with context.db.read() as tx:
        owner = Owner("platform", lookups.require_platform(context, tx, name).name)
        if not (ranked := lane_order.waiting_for(tx, owner)):
            return QueueHead([], 0)
        snapshot = Snapshot.read(tx, context.config)
        snapshot.measure([owner])
        holders = snapshot.placement.reservations.current.values()
        reserved = [job for each in holders if (job := queue.get(tx, each.job_id))]
        use = context.scheduler_memory.recent_use(tx)
        turns = _first_turns(tx, owner, ranked, reserved, use, limit)
        places = list(_places(tx, snapshot, name, turns))
    return QueueHead(places, max(len(places), sum(each.jobs for each in ranked)))


def _first_turns(
    tx: Transaction,
    owner: Owner,
    ranked: Sequence[RankedLane],
    reserved: Sequence[WaitingJob],
    use: Use,
    limit: int,
) -> list[Turn]:
    known = lane_order.without_needs(tx, [each.id for each in ranked if each.rank == 1])
    special = [*lanes.get(tx, [job.lane for job in reserved]), *_changed_lanes(tx)]
    unread = {lane.id: lane for lane in special if owner in lane.owners()}
    known |= unread
    fronts: dict[str, list[WaitingJob]] = {}
    users: set[str] = set()

    def is_certain(turn: Turn) -> bool:
        return turn.job is not None and turn.lane.user in users

    for _ in range(_MOST_ROUNDS):
        if unread:
            fronts |= {each: [] for each in unread} | queue.fronts(tx, list(unread), limit)
        turns = line_up(known.values(), fronts, reserved, use, tx.now, limit)
        if all(map(is_certain, turns)):
            break
        unread = {turn.lane.id: turn.lane for turn in turns if turn.job is None}
        if new_users := {turn.lane.user for turn in turns} - users:
            theirs = [x.id for x in ranked if x.user in new_users and 1 < x.rank <= limit]
            known = lane_order.without_needs(tx, theirs) | known
            users |= new_users
    return list(takewhile(lambda turn: turn.job is not None, turns))


def _changed_lanes(tx: Transaction) -> Iterator[Lane]:
    """Yield lanes that have changed since the last pass, so that `prioritize` shows at once.

    Prioritizing moves a job to a twin of its lane, which waits for the same things.
    """
    changes, _ = queue_changes.next_rows(tx)
    ids = [each for _, change in changes for each in change.lanes][:_MOST_CHANGED_LANES]
    twins = [shapes.with_precedence(each, first) for each in ids for first in (True, False)]
    stored = {lane.id: lane for lane in lanes.get(tx, twins) if lane.jobs}
    for lane in stored.values():
        yield lane
        if (twin := shapes.with_precedence(lane.id, not lane.prioritized)) not in stored:
            yield lane._replace(id=twin, prioritized=not lane.prioritized)


def _places(
    tx: Transaction, snapshot: Snapshot, platform: str, turns: Sequence[Turn]
) -> Iterator[Place]:
    placement, ids = snapshot.placement, [turn.claimant.job_id for turn in turns]
    stored = {job.id: (job, document) for job, document in jobs.with_documents(tx, ids)}
    readable = [(job, document) for job, document in stored.values() if document]
    requests = dict(zip((job.id for job, _ in readable), snapshot.requests(readable), strict=True))
    for turn in turns:
        job, _ = stored[turn.claimant.job_id]
        option, reason = _best_option(placement, platform, requests.get(job.id), turn.claimant)
        reservation = placement.reservations.of_job(job.id)
        is_here = reservation and Owner("platform", platform) in reservation.owners
        yield Place(
            job=job,
            precedence=turn.precedence,
            reason=reason,
            option=option,
            reserved_start=reservation.starts_at if reservation and is_here else None,
        )


def _best_option(
    placement: Placement, platform: str, request: Request | None, job: Claimant
) -> tuple[Option | None, Reason]:
    """Return the job's best option on one platform, and what is in the way of it there."""
    if request is None:
        return None, Reason(Code.UNPLACEABLE, UNREADABLE_DOCUMENT)
    only = {platform: placement.capacities[platform]}
    candidates = Candidates(request, only, placement.access, placement.quota_checker, {})
    blocked = []
    for option in candidates.options:
        if (obstacle := placement.platform_obstacle(option, job)) is None:
            return option, _IN_LINE
        blocked.append((option, obstacle.reason))
    if blocked:
        return blocked[0]
    elsewhere = Reason(Code.NOT_A_CANDIDATE, f"it can no longer be placed on {platform}")
    return None, candidates.objections.get(platform, elsewhere)
