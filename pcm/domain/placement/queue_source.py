"""How the scheduler reads the queue. Workers read the database, and a simulation reads memory."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.decisions import QueuedJob
from pcm.domain.placement.fairness import Claimant, Payer
from pcm.domain.placement.fit import Request


class WaitingJob(NamedTuple):
    """A job with a replica that has yet to be placed."""

    seq: int
    """The job's number in order of arrival."""
    id: str
    lane: str
    shape: str
    user: str
    org: str | None
    priority: int
    prioritized: bool
    sweep_id: str | None
    replicas: int
    max_runtime: timedelta | None
    queued_at: datetime

    def claimant(self, lane_since: datetime | None = None) -> Claimant:
        """Return the job as it competes. It has aged no more than its lane has."""
        since = max(self.queued_at, lane_since or self.queued_at)
        order = (self.seq, Payer(self.org, self.user), self.priority, self.prioritized)
        return Claimant(self.id, *order, since, self.max_runtime)


class LaneJobs(NamedTuple):
    """The jobs of one lane. The iterators read no more than they are asked for."""

    oldest_first: Iterator[WaitingJob]
    shortest_first: Iterator[WaitingJob]
    size: int
    shortest: timedelta | None
    total_runtime: float
    """The sum of the jobs' `max_runtime`, in seconds."""


class QueueSource(Protocol):
    def read_lanes(self, lane_ids: Sequence[str]) -> dict[str, LaneJobs]:
        """Return those of the lanes that have jobs, and `measure` their jobs' owners."""

    def measure(self, owners: Collection[Owner]) -> None:
        """Make sure that the `Placement` has these owners' limits, usage and reservations."""

    def find(self, job_id: str) -> WaitingJob | None:
        """Return a job if it is in the queue."""

    def request(self, job: WaitingJob) -> Request | None:
        """Return what the job asks for, or None if its document cannot be read."""

    def queued_job(self, job: WaitingJob, claimant: Claimant) -> QueuedJob:
        """Return which of the job's replicas need a platform, and where the others are."""

    def recent_use(self, who: Payer | str) -> float:
        """Return the recent use of a payer or a group, as `fairness.Use` does."""

    def next_month(self) -> datetime:
        """Return when budgets start again."""

    def is_fatal(self, error: Exception, job_id: str) -> bool:
        """Return whether an error that was raised while deciding on a job must end the pass."""


class JobChanged(Exception):
    """A job has left its lane since the lane was read. A later pass is told of that."""
