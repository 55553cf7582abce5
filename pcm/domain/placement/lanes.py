"""What the scheduler remembers of each lane, and the changes that make it look at one again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from pcm.domain.placement.consumption import Bottleneck, Owner
from pcm.domain.placement.fairness import Claimant, Payer


class Need(NamedTuple):
    """How much of a bottleneck must come free before one of a lane's jobs could start."""

    bottleneck: Bottleneck
    amount: float


class Lane(NamedTuple):
    """A lane as the last pass that examined it left it. See `shapes` for what a lane is."""

    id: str
    user: str
    org: str | None
    priority: int
    prioritized: bool
    jobs: int
    """How many jobs wait in it. A lane with none is kept for a while, for other workers to see."""
    first_seq: int
    """The number, in order of arrival, of its oldest job."""
    since: datetime
    """When its oldest job began to age."""
    weight: int
    """The size of one job, for fair share."""
    shortest: timedelta | None
    """No job in it has a lower `max_runtime`. None means that its jobs have no limit."""
    total_runtime: float
    """The sum of its jobs' `max_runtime`, in seconds."""
    needs: tuple[Need, ...]
    """What it waits for. It is empty if only a change to the rules can help."""
    due_at: datetime | None
    """When to examine it even if nothing has changed, as when a temporary quota ends."""
    examined_in: int
    """The number of the pass that last examined it."""

    @property
    def payer(self) -> Payer:
        return Payer(self.org, self.user)

    def owners(self) -> tuple[Owner, ...]:
        """Return whose limits it waits for. Lanes that share one compete with each other."""
        return tuple(sorted({need.bottleneck.owner for need in self.needs}))

    def claimant(self) -> Claimant:
        """Return a stand-in for the lane, which has its oldest job's turn and its lowest limit.

        It has no job id, and so no reservation of its own.
        """
        order = (self.first_seq, self.payer, self.priority, self.prioritized)
        return Claimant("", *order, self.since, self.shortest)


@dataclass(frozen=True, kw_only=True)
class QueueChange:
    """Something that has happened since the last pass. It is stored in the same transaction."""

    lanes: tuple[str, ...] = ()
    """Lanes that have gained or lost a job."""
    freed: tuple[Owner, ...] = ()
    """Owners whose limits may have more room."""
    known_from_pass: int | None = None
    """For work that a pass left over: lanes examined in this pass or later know of `freed`."""
    new_rules: tuple[Owner, ...] = ()
    """Users and organisations whose quotas or memberships have changed."""
    all_rules: bool = False
    """Whether something has changed that may concern every lane."""


@dataclass
class Agenda:
    """What one pass is to look at."""

    lanes: list[str] = field(default_factory=list)
    freed: dict[Owner, int] = field(default_factory=dict)
    """The owners with more room. Lanes examined in the given pass or later know that already."""

    def add_freed(self, owners: Iterable[Owner], known_from_pass: int) -> None:
        for owner in owners:
            self.freed[owner] = max(known_from_pass, self.freed.get(owner, known_from_pass))

    def __bool__(self) -> bool:
        return bool(self.lanes or self.freed)
