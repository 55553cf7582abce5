"""A platform's specs, data and free capacity, as placement sees them."""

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
    """One platform during a placing pass. The counts grow as the pass admits jobs."""

    platform: PlatformRecord
    specs: Sequence[Spec] = ()
    copies: Mapping[str, str] = field(default_factory=dict)
    """The references of the registered data that the platform has, by `DataCopy.key`."""
    gates: Mapping[Kind, Gate] = field(default_factory=dict)
    active: int = 0
    """How many of PCM's attempts are active on the platform."""
    unanswered: Counter[Kind] = field(default_factory=Counter)
    """For each kind of job, how many attempts are waiting for the answer to their first create."""

    def obstacle(self, kind: Kind, now: datetime) -> Reason | None:
        """Return why the platform takes no job of this kind at the moment, or None if it does."""
        name, limit = self.platform.name, self.platform.max_active
        if reason := self.platform.why_closed(now) or self._gate(kind).obstacle(now):
            return reason
        if limit is not None and self.active >= limit:
            return Reason(Code.MAX_ACTIVE, f"{name} is at its max_active of {limit}")
        return None

    def is_backlogged(self, kind: Kind) -> bool:
        """Return whether the unanswered creates of this kind have filled the gate's window."""
        return self.unanswered[kind] >= self._gate(kind).window

    def load(self, *, relative: bool) -> Fraction:
        """Return the number of active attempts, as a share of `max_active` if `relative`."""
        return Fraction(self.active, (relative and self.platform.max_active) or 1)

    def admit(self, kind: Kind) -> None:
        """Count one more attempt."""
        self.active += 1
        self.unanswered[kind] += 1

    def _gate(self, kind: Kind) -> Gate:
        return self.gates.get(kind) or Gate(platform=self.platform.name, kind=kind)
