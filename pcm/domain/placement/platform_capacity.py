"""A platform as placement sees it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

from pcm.domain.catalogue.specs import Spec
from pcm.domain.kinds import Kind
from pcm.domain.platforms.state import Gate, PlatformRecord
from pcm.domain.reasons import Code, Reason


@dataclass
class PlatformCapacity:
    """The counts grow as a pass admits jobs."""

    platform: PlatformRecord
    specs: Sequence[Spec] = ()
    copies: Mapping[str, str] = field(default_factory=dict)
    """The references of the registered data that it holds, by key."""
    gates: Mapping[Kind, Gate] = field(default_factory=dict)
    active: int = 0
    unanswered: Counter[Kind] = field(default_factory=Counter)
    """Attempts whose first create has not been answered."""

    def obstacle(self, kind: Kind, now: datetime) -> Reason | None:
        name, limit = self.platform.name, self.platform.max_active
        if reason := self.platform.closed(now) or self._gate(kind).obstacle(now):
            return reason
        if limit is not None and self.active >= limit:
            return Reason(Code.MAX_ACTIVE, f"{name} is at its max_active of {limit}")
        return None

    def backlogged(self, kind: Kind) -> bool:
        return self.unanswered[kind] >= self._gate(kind).window

    def load(self, *, relative: bool) -> Fraction:
        """PCM's active attempts there, as a number or as a share of `max_active`."""
        return Fraction(self.active, (relative and self.platform.max_active) or 1)

    def admit(self, kind: Kind) -> None:
        self.active += 1
        self.unanswered[kind] += 1

    def _gate(self, kind: Kind) -> Gate:
        return self.gates.get(kind) or Gate(platform=self.platform.name, kind=kind)
