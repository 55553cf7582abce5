"""Jobs that ran under an earlier system. They have no attempt, so no worker ever acts on one."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.records import JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState

IMPORTED = Reason(Code.IMPORTED, "imported from an earlier system")


@dataclass(frozen=True, kw_only=True)
class ImportedJob:
    """One row of an imported file."""

    platform: str
    id: str
    """The earlier system's id, or else the platform's. It is unique on its platform."""
    user: str
    state: JobState
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    name: str | None = None
    org: str | None = None
    kind: Kind = Kind.TRAIN
    nodes: int = 1
    remote_id: str | None = None
    footprint: Footprint = field(default_factory=Footprint)

    def record(self, job_id: str) -> JobRecord:
        return JobRecord(
            id=job_id,
            user=self.user,
            org=self.org,
            name=self.name,
            kind=self.kind,
            nodes=self.nodes,
            shape="",
            state=self.state,
            reason=IMPORTED,
            unplaced=0,
            created_at=self.created_at,
            ended_at=self.ended_at or self.started_at or self.created_at,
        )

    def remote(self) -> RemoteJob | None:
        if self.remote_id is None:
            return None
        return RemoteJob(
            id=self.remote_id,
            name=self.name or self.id,
            kind=self.kind,
            sent_at=self.created_at,
            nodes=self.nodes,
        )


@dataclass(frozen=True, kw_only=True)
class ImportRecord:
    """A past job as it is stored, and where its backfill stands."""

    job_id: str
    past: ImportedJob
    spec: Spec | None = None
    problem: str | None = None
    """Why the last backfill found no spec."""
    tries: int = 0
    due_at: datetime | None = None
    """When a worker should look for its spec; under a lease, when that runs out."""
    lease: str | None = None

    def settled(self, found: Spec | str) -> "ImportRecord":
        """A snapshot has no price: today's says nothing of what the job cost then."""
        idle = replace(self, problem=None, tries=0, due_at=None, lease=None)
        if isinstance(found, str):
            return replace(idle, problem=found)
        unpriced = replace(found, unit_price=None, price=None, priced_by_operator=False)
        return replace(idle, spec=unpriced)


@dataclass(frozen=True, kw_only=True)
class ImportReport:
    added: int
    updated: int
    """Jobs with no snapshot yet, whose flavour or size the file corrected."""
    unchanged: int
    ignored_columns: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"ignored_columns": list(self.ignored_columns)}


@dataclass(frozen=True)
class Unmatched:
    job_id: str
    platform: str
    earlier_id: str
    problem: str

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, kw_only=True)
class BackfillReport:
    """Counts of the imported jobs that were asked about, those matched earlier included."""

    total: int
    matched: int
    waiting: int
    obstacle: str | None = None
    """What holds up those that wait."""
    unmatched: tuple[Unmatched, ...] = ()
    """Listed once none waits."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"unmatched": [each.to_json() for each in self.unmatched]}
