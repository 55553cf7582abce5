"""Imported jobs: jobs that an earlier system ran.

They have no attempts, so no worker ever submits, polls or stops one. A *backfill* finds the spec
that each of them ran on.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.records import JobRecord
from pcm.domain.json_types import JsonRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState

IMPORTED = Reason(Code.IMPORTED, "imported from an earlier system")
"""The reason of every imported job. Stored reasons are compared with it, so its text is fixed."""


@dataclass(frozen=True, kw_only=True)
class ImportedJob:
    """One row of an imported file."""

    platform: str
    id: str
    """The earlier system's id for the job, or else the platform's. It is unique on its platform."""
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
    """The platform's id for the job, if the file gives it."""
    footprint: Footprint = field(default_factory=Footprint)
    """What the file says about the machine that the job ran on."""

    def record(self, job_id: str) -> JobRecord:
        """Return the job's row, under the id that PCM gives it."""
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
        """Return what an adapter needs to ask about the job, or None if it has no remote id."""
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
    """An imported job as it is stored, with the progress of its backfill."""

    job_id: str
    past: ImportedJob
    """The job as the imported file described it."""
    spec: Spec | None = None
    """A copy of the spec that the backfill found, or None if it has found none."""
    problem: str | None = None
    """Why the last backfill found no spec."""
    tries: int = 0
    due_at: datetime | None = None
    """When a worker should look for the spec. While it is leased, when the lease expires."""
    lease: str | None = None

    def after_backfill(self, found: Spec | str) -> "ImportRecord":
        """Return the record after a backfill that found this spec, or failed with this message.

        The spec is kept without its price, because today's price says nothing about what the job
        cost.
        """
        idle = replace(self, problem=None, tries=0, due_at=None, lease=None)
        if isinstance(found, str):
            return replace(idle, problem=found)
        unpriced = replace(found, unit_price=None, price=None, priced_by_operator=False)
        return replace(idle, spec=unpriced)


@dataclass(frozen=True, kw_only=True)
class ImportReport(JsonRecord):
    """How many of a file's jobs an import added, updated and left unchanged."""

    added: int
    updated: int
    """How many jobs that had no spec yet had their flavour or size corrected by the file."""
    unchanged: int
    ignored_columns: tuple[str, ...]


@dataclass(frozen=True)
class Unmatched(JsonRecord):
    """An imported job for which the backfill found no spec."""

    job_id: str
    platform: str
    earlier_id: str
    """The id that the job had in the imported file."""
    problem: str


@dataclass(frozen=True, kw_only=True)
class BackfillReport(JsonRecord):
    """The progress of a backfill. The counts include requested jobs that were matched earlier."""

    total: int
    matched: int
    waiting: int
    obstacle: str | None = None
    """What is delaying the jobs that are still waiting, if anything is."""
    unmatched: tuple[Unmatched, ...] = ()
    """The jobs for which no spec was found. It is filled in once no job is waiting."""
