"""Finds a waiting job's place among the jobs that compete with it, and its expected start."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from pcm.domain.placement import forecast, standing
from pcm.domain.placement.decisions import Decision
from pcm.domain.placement.fairness import Claimant
from pcm.domain.placement.lanes import Lane
from pcm.domain.placement.queue_source import WaitingJob
from pcm.domain.placement.standing import Rivals
from pcm.services.placement.passes import PassResult
from pcm.store import lanes, queue, sweeps
from pcm.store.database import Transaction


class Standing(NamedTuple):
    queue_position: int
    expected_start: datetime | None


def of_job(tx: Transaction, result: PassResult, job: WaitingJob, decision: Decision) -> Standing:
    """Return the standing of a job that the dry run in `result` did not admit."""
    placement, examined = result.snapshot.placement, result.schedule.lanes
    lane = examined[job.lane]
    claimant, owners = job.claimant(lane.since), set(lane.owners())
    holders = {
        each.job_id: each
        for each in placement.reservations.current.values()
        if each.bottleneck.owner in owners
    }
    has_aged = lane.first_seq == job.seq and claimant.has_aged(tx.now)

    # The dry run knows better than the stored rows about the lanes that it has examined.
    which = lanes.RivalFilter(owners, list(examined), claimant.since, claimant.payer)
    others, own_lanes = lanes.rivals(tx, which) if owners else ([], [])
    for each in examined.values():
        if each.jobs and (each is lane or not owners.isdisjoint(each.owners())):
            if each.payer == claimant.payer:
                own_lanes.append(each)
            else:
                others.append(_as_rivals(each, claimant, tx.now))
    others = standing.by_payer(others)

    if job.id in holders:
        others, own = [each for each in others if each.prioritized], []
    else:
        # A prioritized job is counted as such, whether or not it has a reservation too.
        users = {each.user for each in holders.values() if not each.prioritized}
        others = [x._replace(going_ahead=max(x.going_ahead, x.payer.user in users)) for x in others]
        held = {each.lane for each in holders.values()}
        own = list(_own_jobs_ahead(tx, job, own_lanes, held, has_aged=has_aged))
    ahead = standing.jobs_ahead(
        claimant, own, others, result.use, goes_ahead=has_aged or job.id in holders
    )
    sweep = sweeps.get(tx, [job.sweep_id]).get(job.sweep_id) if job.sweep_id and own else None
    options = () if sweep and sweep.max_parallel else decision.blocked
    start = forecast.expected_start(placement, options, claimant, ahead)
    return Standing(1 + sum(each.jobs for each in ahead), start)


def _own_jobs_ahead(
    tx: Transaction, job: WaitingJob, own_lanes: Sequence[Lane], held: set[str], *, has_aged: bool
) -> Iterator[Rivals]:
    """Yield the payer's own jobs that come first. The lanes in `held` have a reservation."""

    def rank(each: Lane | WaitingJob) -> tuple[bool, int]:
        return each.prioritized, each.priority

    older = queue.older_than(tx, job, [each.id for each in own_lanes if rank(each) == rank(job)])
    claimant = job.claimant()
    for lane in own_lanes:
        whole = _as_rivals(lane, claimant, tx.now)
        if lane.prioritized > job.prioritized or (rank(lane) > rank(job) and not has_aged):
            yield whole
        elif totals := older.get(lane.id):
            count = min(totals.size, lane.jobs - (lane.id == job.lane))
            if count > 0:
                yield whole.part(count)._replace(runtime=totals.total_runtime * count / totals.size)
        elif not job.prioritized and lane.id != job.lane and (lane.id in held or whole.going_ahead):
            yield whole.part(1)


def _as_rivals(lane: Lane, job: Claimant, now: datetime) -> Rivals:
    has_aged_longer = lane.claimant().has_aged(now) and lane.since < job.since
    return Rivals(
        lane.payer,
        lane.prioritized,
        lane.first_seq,
        lane.jobs,
        lane.jobs * lane.weight,
        lane.total_runtime,
        int(has_aged_longer),
        lane.shortest is None,
    )
