"""An installation in memory, with one platform that starts every job at once."""

import bisect
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta

from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.resources import Resources
from pcm.domain.kinds import Kind
from pcm.domain.placement import fairness, shapes
from pcm.domain.placement.consumption import Occupant, Owner
from pcm.domain.placement.decisions import Placement, QueuedJob
from pcm.domain.placement.fairness import Claimant, Payer
from pcm.domain.placement.fit import Request
from pcm.domain.placement.lanes import Agenda
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.placement.queue_source import LaneJobs, WaitingJob
from pcm.domain.placement.reservations import Reservation, Reservations
from pcm.domain.placement.scheduler import Scheduler
from pcm.domain.placement.waiting_list import WaitingList
from pcm.domain.platforms.gates import Gate
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.reasons import Reason

_NAME = "pool"
_NEVER = datetime.max.replace(tzinfo=UTC)
# A job of n cards is n nodes of this spec.
_SPEC = Spec(
    id=1, platform=_NAME, source_id="card", kinds=frozenset(Kind), cards=1, status=Shelf.ON
)
_GATES = [Gate(platform=_NAME, kind=kind, window=sys.maxsize) for kind in Kind]


class SimulatedInstallation:
    """Does for the scheduler what the database does, and so is its `QueueSource`."""

    def __init__(self, cards: int) -> None:
        self._platform = PlatformRecord(
            name=_NAME,
            type="simulated",
            cluster_id=_NAME,
            max_cards=cards,
            served_until=_NEVER,
            synced_at=_NEVER,
        )
        self._template = JobSpec(command="true")
        self._searches: dict[object, list[Spec] | Reason] = {}
        self._jobs: dict[str, tuple[WaitingJob, Request]] = {}
        self._lanes: dict[str, _LaneContents] = {}
        self._running: dict[int, Occupant] = {}
        self._shares = _Shares()
        self._waiting, self._agenda = WaitingList(), Agenda()
        self.reservations: list[Reservation] = []
        self._passes = 0

    def submit(
        self, seq: int, user: str, cards: int, limit: timedelta | None, now: datetime
    ) -> None:
        resources = Resources.model_construct(cards=1, nodes=cards)
        fields = {"user": user, "resources": resources, "max_runtime": limit}
        document = self._template.model_copy(update=fields)
        shape, lane = (
            shapes.shape_of(document, None, None),
            shapes.lane_of(document, None, None, {}),
        )
        job = WaitingJob(seq, str(seq), lane, shape, user, None, 0, False, None, 1, limit, now)
        self._jobs[job.id] = (job, Request(document=document, user=user))
        self._lanes.setdefault(lane, _LaneContents()).add(job)
        self._agenda.lanes.append(lane)

    def end(self, seq: int, now: datetime) -> None:
        consumption, started_at, _ = self._running.pop(seq)
        self._shares.end(
            consumption.use.user, consumption.cards, now - (started_at or now), now.date()
        )
        self._agenda.add_freed([Owner("platform", _NAME)], self._passes + 1)

    def next_due_at(self) -> datetime | None:
        """Return when a lane is next to be examined although nothing has changed."""
        due = min(filter(None, self._due_times().values()), default=None)
        # As with real workers, it is the tick of the next whole second that notices.
        return due and due + timedelta(microseconds=-due.microsecond % 1_000_000)

    def place(self, now: datetime) -> Iterator[int]:
        """Run passes until nothing is left to look at. Yield the `seq` of each job that starts."""
        self._agenda.lanes += [k for k, due in self._due_times().items() if due and due <= now]
        self._shares.today = now.date()
        while self._agenda:
            self._passes += 1
            placement = self._placement(now)
            schedule = Scheduler(placement, self, self._waiting, self._passes).run(self._agenda)
            self._waiting.update(schedule.lanes.values())
            self.reservations = list(placement.reservations.current.values())
            self._agenda = schedule.left_over
            for job_id, decision in schedule.admitted.items():
                job, _ = self._jobs.pop(job_id)
                self._lanes[job.lane].remove(job)
                consumption = decision.placed[0].consumption
                self._running[job.seq] = Occupant(consumption, now, job.max_runtime)
                self._shares.start(job.user, consumption.cards)
                yield job.seq

    # The rest is `QueueSource`.

    def read_lanes(self, lane_ids: Sequence[str]) -> dict[str, LaneJobs]:
        return {each: self._lanes[each].read() for each in lane_ids if self._lanes[each].by_arrival}

    def measure(self, owners: Collection[Owner]) -> None:
        """Do nothing, because each pass starts with the whole pool measured."""

    def find(self, job_id: str) -> WaitingJob | None:
        return self._jobs[job_id][0] if job_id in self._jobs else None

    def request(self, job: WaitingJob) -> Request:
        return self._jobs[job.id][1]

    def queued_job(self, job: WaitingJob, claimant: Claimant) -> QueuedJob:
        return QueuedJob(claimant)

    def recent_use(self, who: Payer | str) -> float:
        return self._shares.recent_use(who if isinstance(who, str) else who.group)

    def next_month(self) -> datetime:
        return _NEVER

    def is_fatal(self, error: Exception, job_id: str) -> bool:
        return True

    def _due_times(self) -> dict[str, datetime | None]:
        # With no quotas, only a lane that has a reservation is ever due.
        return {each.lane: self._waiting.lanes[each.lane].due_at for each in self.reservations}

    def _placement(self, now: datetime) -> Placement:
        capacity = PlatformCapacity(self._platform, [_SPEC], searches=self._searches, gates=_GATES)
        capacity.active = len(self._running)
        capacity.used[capacity.limits[0].name] = self._shares.cards_in_use
        reservations = Reservations(now, lambda _: list(self._running.values()))
        reservations.load(self.reservations)
        return Placement({_NAME: capacity}, Access(), QuotaChecker((), {}, now), now, reservations)


class _LaneContents:
    def __init__(self) -> None:
        self.by_arrival: list[WaitingJob] = []
        self._by_runtime: list[WaitingJob] = []
        self._total_runtime = timedelta(0)

    def add(self, job: WaitingJob) -> None:
        self.by_arrival.append(job)
        bisect.insort(self._by_runtime, job, key=_runtime_order)
        self._total_runtime += job.max_runtime or timedelta(0)

    def remove(self, job: WaitingJob) -> None:
        del self.by_arrival[bisect.bisect_left(self.by_arrival, job.seq, key=lambda x: x.seq)]
        del self._by_runtime[
            bisect.bisect_left(self._by_runtime, _runtime_order(job), key=_runtime_order)
        ]
        self._total_runtime -= job.max_runtime or timedelta(0)

    def read(self) -> LaneJobs:
        return LaneJobs(
            iter(self.by_arrival),
            iter(self._by_runtime),
            len(self.by_arrival),
            self._by_runtime[0].max_runtime,
            self._total_runtime.total_seconds(),
        )


def _runtime_order(job: WaitingJob) -> tuple[timedelta, int]:
    return job.max_runtime or timedelta.max, job.seq


class _Shares:
    """Each user's use by day, and the cards that each has now."""

    def __init__(self) -> None:
        self.today = date.min
        self.cards_in_use = 0
        self._days: dict[str, dict[date, float]] = {}
        self._live: Counter[str] = Counter()
        self._known: dict[str, tuple[date, float]] = {}

    def start(self, user: str, cards: int) -> None:
        self._count_live(Payer(None, user).group, cards)

    def end(self, user: str, cards: int, ran: timedelta, day: date) -> None:
        group = Payer(None, user).group
        self._count_live(group, -cards)
        days = self._days.setdefault(group, {})
        days[day] = days.get(day, 0) + cards * max(ran, fairness.MIN_RUN_TIME).total_seconds()
        self._days[group] = {k: v for k, v in days.items() if k >= day - fairness.USE_WINDOW}

    def recent_use(self, group: str) -> float:
        day, use = self._known.get(group, (None, 0))
        if day != self.today:
            payer, first = Payer(None, group), self.today - fairness.USE_WINDOW
            days = [(payer, k, v) for k, v in self._days.get(group, {}).items() if k >= first]
            use = fairness.recent_use(days, [(payer, self._live[group])], self.today)[payer]
            self._known[group] = (self.today, use)
        return use

    def _count_live(self, group: str, cards: int) -> None:
        self._live[group] += cards
        self.cards_in_use += cards
        self._known.pop(group, None)
