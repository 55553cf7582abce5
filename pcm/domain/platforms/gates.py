"""Gates, which decide how fast a platform is sent new jobs."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from pcm.domain.backoff import backoff
from pcm.domain.catalogue.specs import Spec
from pcm.domain.kinds import Kind
from pcm.domain.reasons import Code, Reason

INITIAL_WINDOW = 32
MAX_WINDOW = 512


@dataclass(frozen=True)
class Size:
    """How large a remote job is. All but `nodes` are for one node, and 0 stands for unknown."""

    card: str = ""
    cards: int = 0
    nodes: int = 0
    cpu: float = 0.0
    memory_bytes: int = 0

    @classmethod
    def of(cls, spec: Spec, nodes: int, cpu: float | None, memory_bytes: int | None) -> Self:
        """Return the size of a job on this spec that asks for these cores and this memory."""
        given = spec.allocation(cpu, memory_bytes)
        card = (spec.card or spec.accelerator or "") if spec.cards else ""
        return cls(card, spec.cards, nodes, float(given.cpu or 0), given.memory_bytes or 0)

    def is_at_least(self, other: "Size") -> bool:
        """Return whether this needs all that `other` does. Cards of two models do not compare."""
        return (
            (not other.cards or (self.card == other.card and self.cards >= other.cards))
            and self.nodes >= other.nodes
            and self.cpu >= other.cpu
            and self.memory_bytes >= other.memory_bytes
        )


ANY_SIZE = Size()


@dataclass(frozen=True, kw_only=True)
class Gate:
    """Paces one kind of job onto one platform, as TCP's slow start paces packets.

    Every job passes the main gate, whose size is `ANY_SIZE`. A refusal for capacity adds a gate for
    the size that was refused, which only jobs that are at least as large must pass.

    A refusal closes a gate for a while and narrows it to one attempt, so that a full platform is
    asked about one job and not about the whole queue. Each accepted job widens it again.
    An outage says nothing of room, so after one the gate is as wide as a new one at most.
    """

    platform: str
    kind: Kind
    size: Size = ANY_SIZE
    window: int = INITIAL_WINDOW
    """How many attempts may be waiting for the answer to their first create."""
    refusals: int = 0
    """How many times the gate has closed since a job was last accepted, for backing off."""
    closed_until: datetime | None = None
    reason: Reason | None = None
    """The refusal that closed the gate."""

    @property
    def name(self) -> str:
        """Tells the gate from the platform's other gates."""
        return " ".join(map(str, (self.kind, *vars(self.size).values())))

    @property
    def has_recovered(self) -> bool:
        """Whether this is a gate for one size that is as wide as a new one, and so can go."""
        return self.size != ANY_SIZE and not self.refusals and self.window >= INITIAL_WINDOW

    def obstacle(self, now: datetime) -> Reason | None:
        """Return why the gate is closed, or None if it is open."""
        return self.reason if self.closed_until and now < self.closed_until else None

    def after_accepted(self, accepted: int) -> "Gate":
        """Return the gate after the platform has accepted this many jobs: open, and wider."""
        window = min(self.window + accepted, MAX_WINDOW)
        return Gate(platform=self.platform, kind=self.kind, size=self.size, window=window)

    def after_refusal(self, reason: Reason, now: datetime, jitter: float) -> "Gate":
        """Return the gate after a refusal. A gate that is already closed does not change."""
        if self.obstacle(now):
            return self
        refusals = self.refusals + 1
        until = now + backoff(refusals, jitter)
        outage = reason.code is Code.PLATFORM_UNREACHABLE
        window = min(self.window, INITIAL_WINDOW) if outage else 1
        return replace(self, window=window, refusals=refusals, closed_until=until, reason=reason)
