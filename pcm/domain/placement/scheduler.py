"""One placing pass: decides which queued jobs start now and where, and which get reservations.

A pass examines only the lanes on its agenda, and those that could use room that has come free.
Every other lane is known to be blocked. In each lane it takes jobs from the front until one must
wait. If a shorter job might get past that obstacle, it then takes the lane's shortest jobs.

A pass stores nothing. Workers store its `Schedule`, `plan` and `why` only show it, and
`pcm simulate` applies it to a simulated pool.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from pcm.domain.billing.quota import Measure, Scope
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT
from pcm.domain.placement import fairness, reserving
from pcm.domain.placement.candidates import Candidates
from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.decisions import Decision, Placement
from pcm.domain.placement.fairness import FairQueue, Ticket
from pcm.domain.placement.lanes import Agenda, Lane
from pcm.domain.placement.open_lane import OpenLane
from pcm.domain.placement.queue_source import JobChanged, QueueSource, WaitingJob
from pcm.domain.placement.reservations import Reservation
from pcm.domain.placement.waiting_list import WaitingList
from pcm.domain.reasons import Code, Reason

MAX_JOBS_PER_PASS = 500
MAX_LANES_PER_PASS = 500


@dataclass
class Schedule:
    """What one pass decided. The changes to reservations are in `Placement.reservations`."""

    admitted: dict[str, Decision] = field(default_factory=dict)
    """The jobs, by id, of which at least one replica can start now."""
    unschedulable: dict[str, Reason] = field(default_factory=dict)
    """The jobs, by id, that no platform can ever run."""
    errors: dict[str, Exception] = field(default_factory=dict)
    """The jobs that raised while being evaluated."""
    lanes: dict[str, Lane] = field(default_factory=dict)
    """The lanes that were examined, as they will be once the decisions are carried out."""
    reasons: dict[str, Reason] = field(default_factory=dict)
    """For each of those lanes that still has jobs, why the oldest waits."""
    left_over: Agenda = field(default_factory=Agenda)
    """What the next pass must look at, because this one stopped at its limit or made room."""

    @property
    def job_ids(self) -> list[str]:
        """The jobs that have to be changed to carry out the decisions."""
        return [*self.admitted, *self.unschedulable]

    @property
    def full(self) -> bool:
        return len(self.admitted) + len(self.unschedulable) + len(self.errors) >= MAX_JOBS_PER_PASS


class Scheduler:
    """The working state of one pass. Each admission uses up capacity in `placement`.

    `number` counts the passes, and is higher than the `examined_in` of every lane in `waiting`.
    `asked_about` is the job of a `plan` or a `why`. Its lane is always examined, and it does not
    wait for earlier creates to be answered, since that lasts only moments.
    """

    def __init__(
        self,
        placement: Placement,
        source: QueueSource,
        waiting: WaitingList,
        number: int,
        asked_about: WaitingJob | None = None,
    ) -> None:
        self._asked_about = asked_about
        self._placement, self._reservations = placement, placement.reservations
        self._source, self._waiting, self._number = source, waiting, number
        self._queue = FairQueue(source.recent_use, placement.now)
        self._open: dict[str, OpenLane] = {}
        self._examined: dict[str, None] = {}
        self._candidates: dict[str, Candidates] = {}
        self._freed = Agenda()
        self._schedule = Schedule()

    def run(self, agenda: Agenda) -> Schedule:
        freed = {k: v for k, v in agenda.freed.items() if self._waiting.bottlenecks(k)}
        self._freed.freed = freed
        self._source.measure(freed)

        # Promised jobs go first, and alone. Once a reserved job has started, its pool's next
        # reservation must be given out before anything is started in that pool as backfill.
        asked_about = [self._asked_about.lane] if self._asked_about else []
        self._open_lanes([*asked_about, *self._promised_lanes(), *agenda.lanes])
        self._decide_all(self._queue.promised())

        at_least = 2
        while True:
            pages = self._next_pages(at_least)
            self._open_lanes(pages)
            admitted_before = len(self._schedule.admitted)
            decided = self._decide_all(self._until_new_reservation())
            if self._is_at_limit():
                self._schedule.left_over.freed |= self._freed.freed
                break
            if not (pages or decided):
                break
            if len(self._schedule.admitted) == admitted_before:
                at_least *= 2
        self._close_lanes()
        return self._schedule

    def outcome(self, job: WaitingJob) -> tuple[Candidates | None, Decision]:
        """After the pass, return its decision on a job in an examined lane, or what that would be.

        The candidates are None if the job's document cannot be read.
        """
        lane, candidates = self._open[job.lane], self._candidates_of(job)
        decision = self._schedule.admitted.get(job.id) or lane.decisions.get(job.id)
        if decision or candidates is None:
            return candidates, decision or Decision()
        queued = self._source.queued_job(job, job.claimant(lane.since))
        decision = self._placement.admit(candidates, queued, paced=False)
        in_front = lane.decisions.get(lane.head.id) if lane.head else None
        is_held_up = in_front and in_front.waiting and in_front.waiting.code is not Code.IN_LINE
        if in_front and is_held_up and decision.placed and not lane.may_overtake(job):
            return candidates, replace(in_front, placed={})
        return candidates, decision

    def _promised_lanes(self) -> Iterator[str]:
        """Yield the lanes of prioritized and reserved jobs that have yet to see the freed room."""
        freed, known = self._freed.freed, self._waiting.lanes
        prioritized = sorted(self._waiting.prioritized.values(), key=lambda lane: lane.first_seq)
        for lane_id, owners in (
            *((lane.id, lane.owners()) for lane in prioritized),
            *((each.lane, each.owners) for each in self._reservations.current.values()),
        ):
            examined_in = known[lane_id].examined_in if lane_id in known else 0
            if any(examined_in < freed.get(owner, 0) for owner in owners):
                yield lane_id

    def _is_at_limit(self) -> bool:
        return self._schedule.full or len(self._examined) >= MAX_LANES_PER_PASS

    def _until_new_reservation(self) -> Iterator[Ticket]:
        """Yield tickets until a pool that has come free is reserved.

        From then on other lanes are next in line there, and must be read before any is backfilled.
        """
        for ticket in self._queue:
            had_one = self._reservations.of_job(ticket.job_id)
            yield ticket
            new = None if had_one else self._reservations.of_job(ticket.job_id)
            if (
                new
                and new.bottleneck.owner.level != "user"
                and new.bottleneck.owner in self._freed.freed
            ):
                return

    def _next_pages(self, at_least: int) -> list[str]:
        """Return the lanes that are next in line for the room that has come free."""
        found: dict[str, None] = {}
        for owner, known_from_pass in self._freed.freed.items():
            for bottleneck in self._waiting.bottlenecks(owner):
                if (at_most := MAX_LANES_PER_PASS - len(self._examined) - len(found)) > 0:
                    found |= dict.fromkeys(
                        self._waiting.next_page(
                            bottleneck,
                            self._placement,
                            self._queue.use,
                            skip=self._examined,
                            known_from_pass=known_from_pass,
                            at_least=at_least,
                            at_most=at_most,
                        )
                    )
        return list(found)

    def _open_lanes(self, lane_ids: Iterable[str]) -> None:
        """Read the lanes that this pass has not yet examined, and give each one's front a turn."""
        new = [each for each in dict.fromkeys(lane_ids) if each not in self._examined]
        room = MAX_LANES_PER_PASS - len(self._examined)
        self._schedule.left_over.lanes += new[room:]
        if not (new := new[:room]):
            return
        self._examined |= dict.fromkeys(new)
        found = self._source.read_lanes(new)
        known = self._waiting.lanes
        self._source.measure([Owner("user", known[x].user) for x in new if x in known])
        for lane_id, jobs in found.items():
            self._open[lane_id] = OpenLane(jobs, known.get(lane_id))
        wanted, holders = set(new), set()
        for reservation in [x for x in self._reservations.current.values() if x.lane in wanted]:
            if self._give_reserved_job_a_turn(reservation):
                holders.add(reservation.job_id)
        for lane in map(self._open.__getitem__, found):
            if lane.head and lane.head.id not in holders:
                self._push(lane, lane.head)

    def _give_reserved_job_a_turn(self, reservation: Reservation) -> bool:
        """Return whether the reservation's job is still in its lane, and end it if not."""
        lane = self._open.get(reservation.lane)
        is_head = lane and lane.head and lane.head.id == reservation.job_id
        job = lane and (lane.head if is_head else self._source.find(reservation.job_id))
        if lane and job and job.lane == reservation.lane:
            self._push(lane, job)
            return True
        self._reservations.drop(reservation.job_id)
        self._make_room(reservation)
        return False

    def _push(self, lane: OpenLane, job: WaitingJob, *, as_backfill: bool = False) -> None:
        cost = fairness.backfill_cost(lane.weight, job.max_runtime) if as_backfill else 0
        reserved = self._reservations.of_job(job.id) is not None
        lane.add_turn(job)
        self._queue.push(job.claimant(lane.since), job.lane, cost=cost, reserved=reserved)

    def _decide_all(self, tickets: Iterator[Ticket]) -> bool:
        """Decide on jobs until there are no more or the pass is full. Return whether any was."""
        decided = False
        while not self._schedule.full and (ticket := next(tickets, None)):
            decided, lane = True, self._open[ticket.lane]
            if (job := lane.take_turn(ticket.job_id)) is None:
                continue
            reservation = self._reservations.of_job(job.id)
            try:
                has_left = self._decide(lane, job, as_backfill=bool(ticket.cost))
            except JobChanged:
                has_left = True
            except Exception as error:
                if self._source.is_fatal(error, job.id):
                    raise
                self._schedule.errors[job.id], has_left = error, True
            if has_left:
                self._reservations.drop(job.id)
                self._after_leaving(lane, job)
            if reservation and self._has_ended_or_moved(reservation):
                self._make_room(reservation)
        return decided

    def _decide(self, lane: OpenLane, job: WaitingJob, *, as_backfill: bool) -> bool:
        """Decide on one job, and return whether it leaves the queue."""
        placement, claimant = self._placement, job.claimant(lane.since)
        if (candidates := self._candidates_of(job)) is None:
            self._schedule.unschedulable[job.id] = Reason(Code.UNPLACEABLE, UNREADABLE_DOCUMENT)
            return True
        if reason := candidates.unschedulable_reason():
            self._schedule.unschedulable[job.id] = reason
            return True
        nodes = candidates.request.document.resources.nodes
        cards = candidates.cheapest.demand.cards if candidates.cheapest else 0
        lane.weight = fairness.weight(cards, nodes)
        was_reserved = self._reservations.of_job(job.id) is not None
        goes_ahead = was_reserved or job.prioritized
        queued = self._source.queued_job(job, claimant)
        paced = self._asked_about is None or self._asked_about.id != job.id
        decision = placement.admit(
            candidates, queued, paced=paced, backfill=as_backfill or goes_ahead
        )
        if decision.is_backfill:
            self._push(lane, job, as_backfill=True)
            self._offer_shorter(lane)
            return False
        for option in decision.placed.values():
            self._schedule.admitted[job.id] = decision
            self._queue.charge(claimant.payer, fairness.weight(option.demand.cards, nodes))
        if decision.waiting is None:
            return True

        lane.block(job, decision)
        if decision.placed:
            # The job's other replicas take a turn like any other job's, in the next pass.
            lane.is_unfinished = True
        elif not decision.is_backlogged:
            reserving.reserve(placement, decision.blocked, claimant, job.lane)
            while self._reservations.displaced:
                self._make_room(self._reservations.displaced.pop())
        objections = () if decision.is_backlogged else candidates.objections.values()
        over_limit = any(each.code is Code.OVER_LIMIT for each in objections)
        could_be_shorter = any(each.depends_on_runtime for each in decision.waits_for.values())
        if job is lane.head and (over_limit or could_be_shorter):
            self._offer_shorter(lane)
        return False

    def _candidates_of(self, job: WaitingJob) -> Candidates | None:
        if job.shape not in self._candidates:
            if (request := self._source.request(job)) is None:
                return None
            self._candidates[job.shape] = self._placement.candidates(request)
        return self._candidates[job.shape]

    def _after_leaving(self, lane: OpenLane, job: WaitingJob) -> None:
        """Give a turn to the job that takes the place of one that has left its lane."""
        was_head = job is lane.head
        lane.remove(job, self._placement.now)
        if not was_head:
            self._offer_shorter(lane)
        elif lane.head:
            self._push(lane, lane.head)

    def _offer_shorter(self, lane: OpenLane) -> None:
        if job := lane.next_shorter():
            self._push(lane, job, as_backfill=True)

    def _has_ended_or_moved(self, old: Reservation) -> bool:
        """Return whether a reservation has ended or moved, so that others may have more room."""
        new = self._reservations.of_job(old.job_id)
        if new is None or new.claims != old.claims:
            return True
        return new.starts_at != max(old.starts_at, self._placement.now)

    def _make_room(self, reservation: Reservation) -> None:
        """Have the lanes that wait for a former reservation's pools examined."""
        owners = reservation.owners
        self._source.measure(owners)
        self._freed.add_freed(owners, self._number)
        for lane in self._open.values():
            is_other = lane.head is None or lane.head.id != reservation.job_id
            if is_other and any(bottleneck.owner in owners for bottleneck in lane.needs):
                lane.is_unfinished = True
        # Another reservation in these pools may be able to start now, or sooner than it could.
        self._schedule.left_over.lanes += [
            other.lane
            for other in self._reservations.current.values()
            if other.lane not in self._examined and not owners.isdisjoint(other.owners)
        ]

    def _close_lanes(self) -> None:
        """Record what each examined lane now waits for."""
        schedule, now = self._schedule, self._placement.now
        rechecks = {x.lane: x.recheck_at(now) for x in self._reservations.current.values()}
        for lane_id in self._examined:
            if (lane := self._open.get(lane_id)) is None:
                if old := self._waiting.lanes.get(lane_id):
                    schedule.lanes[lane_id] = old._replace(
                        jobs=0, needs=(), due_at=None, examined_in=self._number
                    )
                continue
            subjects = [(Scope.USER, lane.first.user)]
            subjects += [(Scope.ORG, lane.first.org)] if lane.first.org else []
            due = [self._placement.quota_checker.next_expiry(subjects)]
            due.append(rechecks.get(lane_id))
            if any(bottleneck.name.startswith(Measure.BUDGET) for bottleneck in lane.needs):
                due.append(self._source.next_month())
            record = lane.record(min(filter(None, due), default=None), self._number)
            if record.jobs or lane_id in self._waiting.lanes:
                schedule.lanes[lane_id] = record
            if record.jobs and lane.reason:
                schedule.reasons[lane_id] = lane.reason
            if lane.is_unfinished or lane.has_turns:
                schedule.left_over.lanes.append(lane_id)
