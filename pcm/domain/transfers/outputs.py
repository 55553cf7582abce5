"""What PCM knows of the files that an attempt left: its outputs, or its checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from pcm.domain.json_types import JsonRecord


class Folder(StrEnum):
    """The folders of a job that can be collected."""

    OUTPUT = "output"
    CHECKPOINT = "checkpoint"


class OutputState(StrEnum):
    """How far the collection of a folder has come. It says nothing of how the job ran."""

    NOT_COLLECTED = "not_collected"
    """The job has not ended yet."""
    COLLECTING = "collecting"
    """A worker is copying the files, or will, or will try again after an error."""
    READY = "ready"
    FAILED = "failed"
    """PCM has given up. Asking for the files again starts another round of tries."""
    UNAVAILABLE = "unavailable"
    """The job never ran, or its platform cannot hand the files over."""
    EXPIRED = "expired"
    """The files were deleted from storage at the end of their retention."""


@dataclass(frozen=True, kw_only=True)
class OutputSummary(JsonRecord):
    """The state of a job's outputs, and their size once they are ready."""

    state: OutputState
    message: str | None = None
    """Why the files are not ready or, if they are, what was left out."""
    files: int = 0
    bytes: int = 0


@dataclass(frozen=True, kw_only=True)
class StoredFile:
    """One line of a collection's manifest."""

    path: str
    size: int
    sha256: str
    executable: bool
    key: str
    """Where storage has the bytes."""


@dataclass(frozen=True, kw_only=True)
class Collection:
    """The copying of one folder of one ended attempt into storage. The fields are columns."""

    id: str
    attempt: str
    """The attempt's remote name."""
    folder: Folder
    job_id: str
    platform: str
    state: OutputState = OutputState.COLLECTING
    message: str | None = None
    files: int = 0
    bytes: int = 0
    metrics: Mapping[str, float] = field(default_factory=dict)
    """The numbers in the outputs' `metrics.json`. They outlast the files."""
    manifest: str | None = None
    """The key in storage of the list of files. It is set only while files are there to read."""
    asked_at: datetime
    """When the present round of tries began."""
    ready_at: datetime | None = None
    tries: int = 0
    """How many tries of this round have failed."""
    due_at: datetime | None = None
    """When a worker should next try. Under a lease, when the lease runs out."""
    lease: str | None = None

    @property
    def location(self) -> str:
        """The folder in storage under which every try at this collection writes."""
        return f"jobs/{self.job_id}/{self.id}"

    def summary(self) -> OutputSummary:
        return OutputSummary(
            state=self.state, message=self.message, files=self.files, bytes=self.bytes
        )


def collection_id(attempt: str, folder: Folder) -> str:
    return f"{attempt}-{folder}"
