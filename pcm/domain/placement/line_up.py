"""Puts the first jobs of the queue in the order in which the scheduler would give them turns.

It assumes that each job starts when its turn comes, and that no job arrives or ends meanwhile.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from pcm.domain.placement.fairness import Claimant, FairQueue, Use
from pcm.domain.placement.lanes import Lane
from pcm.domain.placement.open_lane import OpenLane
from pcm.domain.placement.queue_source import LaneJobs, WaitingJob


class Precedence(StrEnum):
    """The rule of `fairness` that gives a job its turn."""

    PRIORITIZED = "prioritized"
    RESERVED = "reserved"
    AGED = "aged"
    FAIR_SHARE = "fair_share"


class Turn(NamedTuple):
    lane: Lane
    job: WaitingJob | None
    """None if the lane's jobs have not been read. The turn is then that of its oldest job."""
    claimant: Claimant
    precedence: Precedence


def line_up(
    lanes: Iterable[Lane],
    fronts: Mapping[str, Sequence[WaitingJob]],
    reserved: Collection[WaitingJob],
    use: Use,
    now: datetime,
    limit: int,
) -> list[Turn]:
    """Return the first `limit` turns of these lanes' jobs.

    `fronts` has the oldest jobs of the lanes that have been read, and `reserved` the jobs that have
    a reservation. A lane that has not been read gets one turn, which tells the caller to read it.
    """
    queue, turns = FairQueue(use, now), list[Turn]()
    given: dict[int, tuple[Lane, WaitingJob | None, Claimant]] = {}
    opened: dict[str, OpenLane] = {}

    def give_turn(lane: Lane, job: WaitingJob | None) -> None:
        claimant = job.claimant(opened[lane.id].since) if job else lane.claimant()
        if claimant.seq not in given:
            given[claimant.seq] = lane, job, claimant
            queue.push(claimant, lane.id, reserved=job in reserved)

    unread = []
    for lane in lanes:
        if (front := fronts.get(lane.id)) is None:
            unread.append(lane)
        elif front:
            opened[lane.id] = OpenLane(LaneJobs(iter(front), iter(()), len(front), None, 0), lane)
            for job in (front[0], *(each for each in reserved if each.lane == lane.id)):
                give_turn(lane, job)
    # These come last, because a stored lane may still name a job that has moved to another.
    for lane in unread:
        give_turn(lane, None)

    for ticket in queue:
        lane, next_job, claimant = given[ticket.seq]
        precedence = _precedence(claimant, next_job in reserved, now)
        turns.append(turn := Turn(lane, next_job, claimant, precedence))
        if len(turns) == limit:
            break
        queue.charge(ticket.payer, turn.lane.weight * (turn.job.replicas if turn.job else 1))
        if turn.job:
            open_lane = opened[turn.lane.id]
            head = open_lane.head
            open_lane.remove(head if head and head.id == turn.job.id else turn.job, now)
            if open_lane.head:
                give_turn(turn.lane, open_lane.head)
    return turns


def _precedence(job: Claimant, is_reserved: bool, now: datetime) -> Precedence:
    if job.prioritized:
        return Precedence.PRIORITIZED
    if is_reserved:
        return Precedence.RESERVED
    return Precedence.AGED if job.has_aged(now) else Precedence.FAIR_SHARE
