"""Checks the jobs whose files a new job would read: those in its `inputs` and its `resume`."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pcm.domain.errors import NotFound, Refused
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.states import JobState
from pcm.domain.transfers.outputs import Folder, OutputState
from pcm.services.shared import lookups
from pcm.store import attempts, job_sources
from pcm.store.database import Transaction

_WHY_GONE = {
    OutputState.EXPIRED: "they have expired",
    OutputState.UNAVAILABLE: "its platform cannot hand them over",
}


class _Source(NamedTuple):
    job: JobRecord
    why_gone: str | None
    """Why the files can never be had, if that is known already."""


def runs_among(tried: Sequence[AttemptRecord]) -> list[AttemptRecord]:
    """Return the attempts that reached a platform, and so may have left files there."""
    return [each for each in tried if each.has_run]


class SourceCheck:
    """Checks the documents of one request. Each source is read only once."""

    def __init__(self, tx: Transaction, not_stored: Collection[str] = ()) -> None:
        self._tx = tx
        self._not_stored = not_stored
        self._sources: dict[tuple[str, Folder], _Source] = {}

    def problem(self, document: JobSpec) -> Refused | None:
        """Return why the job could not get the files that it asks for, or None.

        An id that names no job raises `Refused` at once.
        """
        problems = [
            self._input_problem(f"inputs.{name}", source_id)
            for name, source_id in (document.inputs or {}).items()
            if source_id not in self._not_stored
        ]
        if document.resume:
            problems.append(self._resume_problem(document, document.resume))
        return next((Refused(each) for each in problems if each), None)

    def _input_problem(self, field: str, source_id: str) -> str | None:
        job, why_gone = self._source(field, source_id, Folder.OUTPUT)
        # A source that did not succeed fails the job later, as any other dependency does.
        if why_gone and job.state is JobState.SUCCEEDED:
            return f"{field}: the outputs of the job {job.id} cannot be had: {why_gone}"
        return None

    def _resume_problem(self, document: JobSpec, source_id: str) -> str | None:
        job, why_gone = self._source("resume", source_id, Folder.CHECKPOINT)
        if job.user != document.user:
            return f"resume: the job {job.id} is another user's"
        if not job.state.final:
            return f"resume: the job {job.id} has not ended: it is {job.state}"
        if job.replicas != document.replica_count:
            return (
                f"resume: replicas must be {job.replicas}, as in the job {job.id},"
                " because each replica has its own checkpoint"
            )
        if why_gone:
            return f"resume: the checkpoint files of the job {job.id} cannot be had: {why_gone}"
        return None

    def _source(self, field: str, source_id: str, folder: Folder) -> _Source:
        if (source_id, folder) not in self._sources:
            try:
                (job,) = lookups.require_jobs(self._tx, [source_id])
            except NotFound as error:
                raise Refused(f"{field}: {error}") from None
            why_gone = self._why_gone(job, folder) if job.state.final else None
            self._sources[source_id, folder] = _Source(job, why_gone)
        return self._sources[source_id, folder]

    def _why_gone(self, job: JobRecord, folder: Folder) -> str | None:
        runs = runs_among(attempts.of_jobs(self._tx, [job.id])[job.id])
        if not runs:
            return "PCM never ran it"
        for replica, last in {each.replica: each for each in runs}.items():
            # An input is the outputs of replica 0, but every replica resumes.
            if replica == 0 or folder is Folder.CHECKPOINT:
                state = job_sources.collection_state(self._tx, last.remote_name, folder)
                if state in _WHY_GONE:
                    return _WHY_GONE[state]
        return None
