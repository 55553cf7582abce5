"""Checks the jobs whose files a new job would read: those in its `inputs` and its `resume`."""

from collections.abc import Collection
from typing import NamedTuple

from pcm.domain.errors import NotFound, Refused
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.jobs.references import unknown_in
from pcm.domain.states import JobState
from pcm.domain.transfers.outputs import Folder, OutputState, collection_id
from pcm.domain.transfers.results import runs_of
from pcm.services.shared import lookups
from pcm.services.transfers.collections import why_not_collectable
from pcm.store import attempts, collections, platforms
from pcm.store.database import Transaction


class _Source(NamedTuple):
    job: JobRecord
    why_gone: str | None
    """Why the files can never be had, if that is known already."""


class SourceCheck:
    """Checks the documents of one request. Each source is read only once."""

    def __init__(self, tx: Transaction, steps: Collection[str] = ()) -> None:
        self._tx = tx
        self._steps = steps
        self._sources: dict[tuple[str, Folder], _Source] = {}

    def problem(self, document: JobSpec) -> Refused | None:
        """Return why the job could not get the files that it asks for, or None.

        An id that names no job raises `Refused` at once.
        """
        problems = [
            self._input_problem(f"inputs.{name}", source_id)
            for name, source_id in (document.inputs or {}).items()
            if source_id not in self._steps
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
            return f"resume: the checkpoint of the job {job.id} cannot be had: {why_gone}"
        return None

    def _source(self, field: str, source_id: str, folder: Folder) -> _Source:
        if (source_id, folder) not in self._sources:
            try:
                (job,) = lookups.require_jobs(self._tx, [source_id])
            except NotFound as error:
                raise unknown_in(field, [source_id], error) from None
            why_gone = self.why_gone(job, folder) if job.state.final else None
            self._sources[source_id, folder] = _Source(job, why_gone)
        return self._sources[source_id, folder]

    def why_gone(self, job: JobRecord, folder: Folder) -> str | None:
        """Return why no other job can get this folder of an ended job, if that is known."""
        tried = attempts.of_jobs(self._tx, [job.id])[job.id]
        # An input is the outputs of replica 0, but every replica resumes.
        replicas = range(job.replicas if folder is Folder.CHECKPOINT else 1)
        if not (last_runs := [run for each in replicas for run in runs_of(tried, each)[:1]]):
            return "PCM never ran it"
        return next(filter(None, (self._why_gone_from(run, folder) for run in last_runs)), None)

    def _why_gone_from(self, run: AttemptRecord, folder: Folder) -> str | None:
        wanted = collection_id(run.remote_name, folder)
        found = collections.get(self._tx, [wanted]).get(wanted)
        if found is None:
            return why_not_collectable(platforms.get(self._tx, run.platform), folder)
        is_gone = found.state in (OutputState.EXPIRED, OutputState.UNAVAILABLE)
        return (found.message or f"they are {found.state}") if is_gone else None
