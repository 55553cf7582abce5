"""Where a job goes now, or why it goes nowhere."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pcm.domain.fit import LASTING, Request, best_fit, is_candidate, rank
from pcm.domain.kinds import Kind
from pcm.domain.reasons import Code, Reason
from pcm.domain.specs import Spec
from pcm.domain.standing import Gate, PlatformRecord


@dataclass
class Venue:
    """A platform as placement sees it. The counts grow as a pass admits jobs."""

    platform: PlatformRecord
    specs: Sequence[Spec] = ()
    gates: Mapping[Kind, Gate] = field(default_factory=dict)
    active: int = 0
    unanswered: Counter[Kind] = field(default_factory=Counter)
    """Attempts whose first create has not been answered."""

    def gate(self, kind: Kind) -> Gate:
        return self.gates.get(kind) or Gate(platform=self.platform.name, kind=kind)

    def obstacle(self, kind: Kind, now: datetime) -> Reason | None:
        name, limit = self.platform.name, self.platform.max_active
        if reason := self.platform.obstacle(now) or self.gate(kind).obstacle(now):
            return reason
        if limit is not None and self.active >= limit:
            return Reason(Code.MAX_ACTIVE, f"{name} is at its max_active of {limit}")
        return None

    def admit(self, kind: Kind) -> None:
        self.active += 1
        self.unanswered[kind] += 1


@dataclass(frozen=True)
class Plan:
    """The spec that each able platform would use, the best first, and the others' objections."""

    kind: Kind
    options: tuple[tuple[Venue, Spec], ...]
    objections: tuple[Reason, ...]

    def hopeless(self) -> Reason | None:
        """Why no candidate could ever run the job, if that is so."""
        if self.options or not self.objections:
            return None
        if any(objection.code not in LASTING for objection in self.objections):
            return None
        rejected = any(objection.code is Code.REJECTED for objection in self.objections)
        message = f"no platform can run this job. {_joined(self.objections)}"
        return Reason(Code.REJECTED if rejected else Code.UNPLACEABLE, message)

    def choose(self, now: datetime) -> tuple[Venue, Spec] | Reason:
        """The best option that can take a job now, or why the job must wait."""
        obstacles = []
        for venue, spec in self.options:
            if obstacle := venue.obstacle(self.kind, now):
                obstacles.append(obstacle)
            elif venue.unanswered[self.kind] < venue.gate(self.kind).window:
                return venue, spec
            else:
                # A backlog clears in moments, which is no reason to pay more elsewhere.
                return Reason(Code.IN_LINE, f"earlier jobs are being sent to {spec.platform}")
        obstacles += [reason for reason in self.objections if reason.code not in LASTING]
        if not obstacles:
            return Reason(Code.NO_PLATFORM, "no worker has registered a platform for it yet")
        return Reason(obstacles[0].code, _joined(obstacles))


def plan(request: Request, venues: Iterable[Venue]) -> Plan:
    options, objections = [], []
    for venue in venues:
        if is_candidate(request.document, venue.platform):
            fit = best_fit(request, venue.platform, venue.specs)
            if isinstance(fit, Spec):
                options.append((venue, fit))
            else:
                objections.append(fit)
    options.sort(key=lambda option: rank(option[1]))
    return Plan(request.document.kind, tuple(options), tuple(objections))


def _joined(reasons: Iterable[Reason]) -> str:
    return "; ".join(reason.message for reason in reasons)
